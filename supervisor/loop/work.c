#include "supervisor/loop/work.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "base/list.h"
#include "fs/file.h"
#include "supervisor/loop/loop.h"

enum {
    MOST_THREADS = 8,
    WORTH_TRIMMING = 512 << 10,
    MAPPED_APART = 4 << 20,
};

/* How long to wait before asking again for a thread that the system refused. */
#define RETRY_DELAY ((millis)100)

struct work_job {
    TAILQ_ENTRY(work_job) link;
    struct work_job *next_in_lane;
    struct lane *lane;
    void (*run)(void *);
    void (*done)(void *);
    void *context;
};

TAILQ_HEAD(work_jobs, work_job);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The second is for lanes that may hang, so that neither kind can take all threads from the other.
 */
static struct worker_pool {
    struct work_jobs runnable;
    unsigned threads;
    size_t workers_needed;
} pools[] = {{.runnable = TAILQ_HEAD_INITIALIZER(pools[0].runnable)},
             {.runnable = TAILQ_HEAD_INITIALIZER(pools[1].runnable)}};
static struct work_jobs finished = TAILQ_HEAD_INITIALIZER(finished);

static int finished_signal = -1; /* an eventfd */
static struct event *retry_timer;
static size_t unfinished[LANE_KINDS];

static void *work(void *context)
{
    struct worker_pool *pool = context;
    pthread_mutex_lock(&lock);
    for (struct work_job *job; (job = TAILQ_FIRST(&pool->runnable));) {
        TAILQ_REMOVE(&pool->runnable, job, link);
        pthread_mutex_unlock(&lock);
        job->run(job->context);
        pthread_mutex_lock(&lock);
        TAILQ_INSERT_TAIL(&finished, job, link);
        eventfd_write(finished_signal, 1);
    }
    bool last = !--pool->threads;
    pthread_mutex_unlock(&lock);
    if (last && mallinfo2().fordblks > WORTH_TRIMMING)
        malloc_trim(0);
    return NULL;
}

/* False if the system refuses a thread. */
static bool start_worker(struct worker_pool *pool)
{
    pthread_mutex_lock(&lock);
    pthread_t thread;
    bool needed = !TAILQ_EMPTY(&pool->runnable) && pool->threads < MOST_THREADS;
    bool started = needed && pthread_create(&thread, NULL, work, pool) == 0;
    pool->threads += started;
    pthread_mutex_unlock(&lock);
    if (started)
        pthread_detach(thread);
    return started == needed;
}

static void start_workers(void)
{
    for (struct worker_pool *pool = pools; pool < pools + COUNT(pools); pool++) {
        while (pool->workers_needed && start_worker(pool))
            pool->workers_needed--;
        if (pool->workers_needed)
            loop_set(retry_timer, RETRY_DELAY);
    }
}

ON_EVENT(on_retry, unused)
{
    start_workers();
}

static void make_runnable(struct work_job *job)
{
    struct worker_pool *pool = &pools[job->lane->kind == LANE_MAY_HANG];
    pthread_mutex_lock(&lock);
    TAILQ_INSERT_TAIL(&pool->runnable, job, link);
    pthread_mutex_unlock(&lock);
    pool->workers_needed++;
    start_workers();
}

ON_EVENT(on_finished, unused)
{
    eventfd_read(finished_signal, &(eventfd_t){0});
    struct work_jobs batch = TAILQ_HEAD_INITIALIZER(batch);
    pthread_mutex_lock(&lock);
    TAILQ_CONCAT(&batch, &finished, link);
    pthread_mutex_unlock(&lock);
    EACH_SAFELY (job, &batch) {
        struct work_job *next = job->lane->first = job->next_in_lane;
        unfinished[job->lane->kind]--;
        job->done(job->context);
        free(job);
        if (next)
            make_runnable(next);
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
    finished_signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (finished_signal < 0)
        abort();
    grow_descriptor_table(finished_signal);
    loop_watch(finished_signal, EV_READ, on_finished, NULL);
    retry_timer = loop_timer(on_retry, NULL);
}

void work_submit(struct lane *lane, void (*run)(void *), void (*done)(void *), void *context)
{
    struct work_job *job = NEW(struct work_job);
    *job = (struct work_job){.lane = lane, .run = run, .done = done, .context = context};
    unfinished[lane->kind]++;
    if (lane->first) {
        lane->last = lane->last->next_in_lane = job;
        return;
    }
    lane->first = lane->last = job;
    make_runnable(job);
}

bool work_pending(void)
{
    return unfinished[LANE_ORDINARY] || unfinished[LANE_DISPENSABLE];
}

bool work_indispensable(void)
{
    return unfinished[LANE_ORDINARY] > 0;
}
