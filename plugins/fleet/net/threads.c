/* The fleet's threads. Each is a loop that looks at how things stand, does what that calls for, and
 * sleeps until it is woken. Whoever changes anything wakes them all. */
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/list.h"
#include "plugins/fleet/net/net.h"

#define FIRST_RETRY 100
#define LONGEST_RETRY (5 * SECOND)
/* A thread that waits for molt to try a deploy cannot be woken. */
#define STOP_SECONDS 2

struct fleet_thread {
    TAILQ_ENTRY(fleet_thread) link;
    void (*body)(void *);
    void *context;
    int wake_fd;
    bool woken;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_ended = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, fleet_thread) threads = TAILQ_HEAD_INITIALIZER(threads);
static atomic_bool stopping;
static _Atomic pthread_t last_ended;
static _Thread_local struct fleet_thread *self;

static void forget(struct fleet_thread *thread)
{
    pthread_mutex_lock(&lock);
    TAILQ_REMOVE(&threads, thread, link);
    close_at(&thread->wake_fd);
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
    http_close_connections();
    join_last_ended(pthread_self());
    forget(self);
    return NULL;
}

bool thread_start(void (*body)(void *), void *context, char **error)
{
    int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0)
        return FAIL(error, "cannot start a thread: %m");
    struct fleet_thread *thread = NEW(struct fleet_thread);
    *thread = (struct fleet_thread){.body = body, .context = context, .wake_fd = wake_fd};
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
    wake_threads();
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

void wake_threads(void)
{
    pthread_mutex_lock(&lock);
    EACH (thread, &threads)
        eventfd_write(thread->wake_fd, 1);
    pthread_mutex_unlock(&lock);
}

int own_wake_fd(void)
{
    return self ? self->wake_fd : -1;
}

void clear_wake_fd(void)
{
    self->woken |= eventfd_read(self->wake_fd, &(eventfd_t){0}) == 0;
}

static void sleep_until_woken(millis limit)
{
    poll(&(struct pollfd){.fd = self->wake_fd, .events = POLLIN}, 1,
         limit == NEVER ? -1 : (int)limit);
    clear_wake_fd();
}

void await_wake(millis limit)
{
    if (!self->woken && !stopping)
        sleep_until_woken(limit);
    self->woken = false;
}

void pause_for(millis duration)
{
    for (millis end = monotonic_now() + duration; !stopping && duration > 0;
         duration = end - monotonic_now())
        sleep_until_woken(duration);
}

void retry_later(struct fleet_retry *retry, const char *error)
{
    if (stopping)
        return;
    if (!same_string(error, retry->reason))
        note("%s: %s; trying again", retry->subject, error);
    replace_string(&retry->reason, error);
    retry->delay = retry->delay ? 2 * retry->delay : FIRST_RETRY;
    if (retry->delay > LONGEST_RETRY)
        retry->delay = LONGEST_RETRY;
    /* Nodes that failed together come back apart. */
    pause_for(retry->delay - randombytes_uniform((uint32_t)retry->delay / 2));
}

void retry_reset(struct fleet_retry *retry)
{
    retry->delay = 0;
    replace_string(&retry->reason, NULL);
}

void repeat_step(const char *subject, bool (*step)(void *context, char **error), void *context)
{
    AUTO_RETRY struct fleet_retry retry = {.subject = subject};
    while (!is_stopping()) {
        AUTO_FREE char *error = NULL;
        if (step(context, &error)) {
            retry_reset(&retry);
            await_wake(NEVER);
        } else {
            retry_later(&retry, error);
        }
    }
}

void note(const char *text, ...)
{
    AUTO_FREE char *line = FORMAT_REST(text);
    printf("%s\n", line);
}
