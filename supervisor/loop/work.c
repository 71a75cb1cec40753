#include "supervisor/loop/work.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "base/list.h"
#include "base/memory.h"
#include "fs/file.h"
#include "supervisor/loop/loop.h"

enum {
    MOST_THREADS = 8,
    WORTH_TRIMMING = 512 << 10,
    MAPPED_APART = 4 << 20,
};

/* How long to wait before asking again for a thread that the system refused. */
#define RETRY_DELAY ((millis)100)
/* Jobs come in bursts, so a thread waits this long for another before it ends. */
#define LINGER ((millis)50)

struct job {
    TAILQ_ENTRY(job) link;
    struct job *next_in_lane;
    struct lane *lane;
    void (*run)(void *);
    void (*done)(void *);
    void *context;
};

TAILQ_HEAD(jobs, job);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jobs runnable = TAILQ_HEAD_INITIALIZER(runnable);
static struct jobs finished = TAILQ_HEAD_INITIALIZER(finished);
static pthread_cond_t summons = PTHREAD_COND_INITIALIZER;
static unsigned threads, idle, summoned;

static int doorbell = -1;
static struct event *hiring;
static size_t vacancies, unfinished, indispensable;

/* With the lock held. False if nobody called. */
static bool await_summons(void)
{
    millis until = monotonic_now() + LINGER;
    struct timespec deadline = {until / SECOND, until % SECOND * 1000000};
    idle++;
    while (!summoned && pthread_cond_clockwait(&summons, &lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    bool called = summoned > 0;
    *(called ? &summoned : &idle) -= 1;
    return called;
}

static void *work(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    do {
        for (struct job *job; (job = TAILQ_FIRST(&runnable));) {
            TAILQ_REMOVE(&runnable, job, link);
            pthread_mutex_unlock(&lock);
            job->run(job->context);
            pthread_mutex_lock(&lock);
            TAILQ_INSERT_TAIL(&finished, job, link);
            pthread_mutex_unlock(&lock);
            eventfd_write(doorbell, 1);
            pthread_mutex_lock(&lock);
        }
    } while (await_summons());
    bool last = !--threads;
    pthread_mutex_unlock(&lock);
    if (last && mallinfo2().fordblks > WORTH_TRIMMING)
        malloc_trim(0);
    return NULL;
}

/* False if the system refuses a thread. */
static bool hire(void)
{
    pthread_mutex_lock(&lock);
    bool waits = !TAILQ_EMPTY(&runnable), at_hand = waits && idle;
    bool needed = waits && !idle && threads < MOST_THREADS;
    idle -= at_hand;
    summoned += at_hand;
    threads += needed;
    pthread_mutex_unlock(&lock);
    if (at_hand)
        pthread_cond_signal(&summons);
    if (!needed)
        return true;
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) == 0) {
        pthread_detach(thread);
        return true;
    }
    pthread_mutex_lock(&lock);
    threads--;
    pthread_mutex_unlock(&lock);
    return false;
}

static void fill_vacancies(evutil_socket_t fd, short what, void *unused)
{
    (void)fd, (void)what, (void)unused;
    while (vacancies && hire())
        vacancies--;
    if (vacancies)
        loop_set(hiring, RETRY_DELAY);
}

/* Starting a thread takes a while, so it waits until this turn's orders and answers are out. */
static void release(struct job *job)
{
    pthread_mutex_lock(&lock);
    TAILQ_INSERT_TAIL(&runnable, job, link);
    pthread_mutex_unlock(&lock);
    vacancies++;
    loop_set(hiring, 0);
}

static void collect(evutil_socket_t fd, short what, void *unused)
{
    (void)what, (void)unused;
    eventfd_t rings;
    eventfd_read(fd, &rings);
    struct jobs batch = TAILQ_HEAD_INITIALIZER(batch);
    pthread_mutex_lock(&lock);
    TAILQ_CONCAT(&batch, &finished, link);
    pthread_mutex_unlock(&lock);
    EACH_SAFELY (job, &batch) {
        struct job *next = job->lane->first = job->next_in_lane;
        indispensable -= !job->lane->dispensable;
        job->done(job->context);
        free(job);
        unfinished--;
        if (next)
            release(next);
    }
}

/* Left to itself, glibc gives each thread an arena, and raises these thresholds after one large
 * snapshot, so that molt would never be small again. */
static void limit_heap(void)
{
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_TRIM_THRESHOLD, WORTH_TRIMMING);
    mallopt(M_MMAP_THRESHOLD, MAPPED_APART);
}

void work_init(void)
{
    limit_heap();
    doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (doorbell < 0)
        abort();
    grow_descriptor_table(doorbell);
    loop_watch(doorbell, EV_READ, collect, NULL);
    hiring = loop_timer(fill_vacancies, NULL);
}

void work_submit(struct lane *lane, void (*run)(void *), void (*done)(void *), void *context)
{
    struct job *job = NEW(struct job);
    *job = (struct job){.lane = lane, .run = run, .done = done, .context = context};
    unfinished++;
    indispensable += !lane->dispensable;
    if (lane->first) {
        lane->last = lane->last->next_in_lane = job;
        return;
    }
    lane->first = lane->last = job;
    release(job);
}

bool work_pending(void)
{
    return unfinished > 0;
}

bool work_indispensable(void)
{
    return indispensable > 0;
}
