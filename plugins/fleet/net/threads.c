#include "plugins/fleet/net/threads.h"

#include <poll.h>
#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/list.h"
#include "base/strings.h"
#include "plugins/fleet/net/http.h"

#define FIRST_RETRY 100
#define LONGEST_RETRY (5 * SECOND)
/* A thread that waits for molt to try a deploy cannot be woken. */
#define STOP_SECONDS 2

struct thread {
    TAILQ_ENTRY(thread) link;
    void (*body)(void *);
    void *context;
    int bell;
    bool rung;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_ended = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, thread) threads = TAILQ_HEAD_INITIALIZER(threads);
static atomic_bool stopping;
static _Atomic pthread_t last_ended;
static _Thread_local struct thread *self;

static void forget(struct thread *thread)
{
    pthread_mutex_lock(&lock);
    TAILQ_REMOVE(&threads, thread, link);
    close_at(&thread->bell);
    free(thread);
    pthread_cond_signal(&one_ended);
    pthread_mutex_unlock(&lock);
}

/* Each thread that ends joins the one that ended before it, and threads_stop the last. Libraries
 * tidy up after a thread's body has returned, and the process must not exit under them. */
static void join_last_ended(pthread_t successor)
{
    pthread_t last = atomic_exchange(&last_ended, successor);
    if (last)
        pthread_join(last, NULL);
}

static void *run_thread(void *thread)
{
    self = thread;
    self->body(self->context);
    http_hang_up();
    join_last_ended(pthread_self());
    forget(self);
    return NULL;
}

bool thread_start(void (*body)(void *), void *context, char **error)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0)
        return FAIL(error, "cannot start a thread: %m");
    struct thread *thread = NEW(struct thread);
    *thread = (struct thread){.body = body, .context = context, .bell = bell};
    pthread_mutex_lock(&lock);
    TAILQ_INSERT_TAIL(&threads, thread, link);
    pthread_mutex_unlock(&lock);
    pthread_t id;
    int failure = pthread_create(&id, NULL, run_thread, thread);
    if (failure) {
        forget(thread);
        return FAIL(error, "cannot start a thread: %s", strerror(failure));
    }
    return true;
}

void threads_stop(void)
{
    stopping = true;
    ring();
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += STOP_SECONDS;
    pthread_mutex_lock(&lock);
    while (!TAILQ_EMPTY(&threads) &&
           pthread_cond_clockwait(&one_ended, &lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&lock);
    join_last_ended(0);
}

bool is_stopping(void)
{
    return self && stopping;
}

void ring(void)
{
    pthread_mutex_lock(&lock);
    EACH (thread, &threads)
        eventfd_write(thread->bell, 1);
    pthread_mutex_unlock(&lock);
}

int own_bell(void)
{
    return self ? self->bell : -1;
}

void hush_bell(void)
{
    self->rung |= eventfd_read(self->bell, &(eventfd_t){0}) == 0;
}

static void listen_for(millis limit)
{
    poll(&(struct pollfd){.fd = self->bell, .events = POLLIN}, 1, limit == NEVER ? -1 : (int)limit);
    hush_bell();
}

void await_ring(millis limit)
{
    if (!self->rung && !stopping)
        listen_for(limit);
    self->rung = false;
}

void rest(millis duration)
{
    for (millis end = monotonic_now() + duration; !stopping && duration > 0;
         duration = end - monotonic_now())
        listen_for(duration);
}

void retry_later(struct retry *retry, const char *error)
{
    if (stopping)
        return;
    if (!same_string(error, retry->complaint))
        note("%s: %s; trying again", retry->subject, error);
    replace_string(&retry->complaint, error);
    retry->delay = retry->delay ? 2 * retry->delay : FIRST_RETRY;
    if (retry->delay > LONGEST_RETRY)
        retry->delay = LONGEST_RETRY;
    /* Nodes that failed together come back apart. */
    rest(retry->delay - randombytes_uniform((uint32_t)retry->delay / 2));
}

void retry_reset(struct retry *retry)
{
    retry->delay = 0;
    replace_string(&retry->complaint, NULL);
}

void note(const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    AUTO_FREE char *line = format_list(text, arguments);
    va_end(arguments);
    printf("%s\n", line);
}
