/* The store's side on the event loop: the queue of jobs, and their callbacks. */
#include "supervisor/snapshots/store.h"

#include "supervisor/loop/loop.h"
#include "supervisor/loop/work.h"
#include "supervisor/snapshots/internal.h"

/* Lets the candidate start undisturbed, and a pruned tree become the spare. */
#define SPARE_DELAY ((millis)100)

struct store {
    struct storage storage;
    struct lane lane;
    TAILQ_HEAD(, store_job) jobs;
    struct event *spare_timer;
    bool closed;
};

static void free_store(struct store *store)
{
    free(store->storage.directory);
    free(store);
}

static void free_job(struct store_job *job)
{
    settings_drop(job->request.settings);
    free(job->current);
    free(job->snapshot);
    strings_free(&job->keep);
    free(job->name);
    free(job->warning);
    copy_task_free(&job->task);
    free(job);
}

static struct store_job *new_job(struct store *store, store_work *work)
{
    struct store_job *job = NEW(struct store_job);
    *job = (struct store_job){.store = store, .storage = &store->storage, .work = work};
    TAILQ_INSERT_TAIL(&store->jobs, job, link);
    return job;
}

static void run(void *context)
{
    struct store_job *job = context;
    if (!job->task.progress.cancelled)
        job->verdict = job->work(job);
}

static void finish(void *context);

static void submit(struct store_job *job)
{
    work_submit(&job->store->lane, run, finish, job);
}

ON_EVENT(start_spare, context)
{
    struct store *store = context;
    loop_forget(&store->spare_timer);
    submit(new_job(store, prepare_spare));
}

static void plan_spare(struct store *store)
{
    if (!store->spare_timer)
        store->spare_timer = loop_timer(start_spare, store);
    loop_set(store->spare_timer, SPARE_DELAY);
}

static void report(struct store_job *job)
{
    bool done = job->verdict == STORE_DONE;
    EACH (other, &job->store->jobs)
        if (done && other->work == prune_trees)
            strings_add(&other->keep, job->name);
    job->done(job->context, &(struct store_result){
                                .verdict = job->verdict,
                                .name = done ? job->name : NULL,
                                .message = done ? job->warning : job->task.failure.text,
                                .cause = done ? 0 : job->task.failure.cause,
                                .file = job->task.unsettled,
                            });
}

static void finish(void *context)
{
    struct store_job *job = context;
    struct store *store = job->store;
    bool used_spare = job->work == take_snapshot ||
                      (job->work == check_snapshot && !same_string(job->name, job->snapshot)) ||
                      (job->work == prepare_spare && job->task.progress.cancelled);
    if (!store->closed && used_spare && store->storage.large)
        plan_spare(store);
    if (!store->closed && job->done)
        report(job);
    TAILQ_REMOVE(&store->jobs, job, link);
    free_job(job);
    if (store->closed && TAILQ_EMPTY(&store->jobs))
        free_store(store);
}

static struct store_job *new_request(struct store *store, store_work *work,
                                     const struct store_request *request, store_callback *done,
                                     void *context)
{
    /* The spare gives way to whatever somebody waits for. */
    EACH (other, &store->jobs)
        if (other->work == prepare_spare)
            other->task.progress.cancelled = true;
    struct store_job *job = new_job(store, work);
    job->request = *request;
    job->request.settings = settings_retain(request->settings);
    job->request.current = job->current = copy_string(request->current);
    job->done = done;
    job->context = context;
    return job;
}

struct store *store_open(const char *directory)
{
    struct store *store = NEW(struct store);
    store->storage.directory = copy_string(directory);
    TAILQ_INIT(&store->jobs);
    return store;
}

void store_close(struct store *store)
{
    store->closed = true;
    loop_forget(&store->spare_timer);
    EACH (job, &store->jobs)
        job->task.progress.cancelled = true;
    if (TAILQ_EMPTY(&store->jobs))
        free_store(store);
}

char *store_path(const struct store *store, const char *run_directory)
{
    return storage_tree(&store->storage, run_directory);
}

void store_take(struct store *store, const struct store_request *request, store_callback *done,
                void *context)
{
    submit(new_request(store, take_snapshot, request, done, context));
}

void store_check(struct store *store, const struct store_request *request, const char *snapshot,
                 unsigned generation, store_callback *done, void *context)
{
    struct store_job *job = new_request(store, check_snapshot, request, done, context);
    job->snapshot = copy_string(snapshot);
    job->generation = generation;
    submit(job);
}

void store_prune(struct store *store, const struct strings *keep)
{
    struct store_job *job = new_job(store, prune_trees);
    EACH_STRING (name, keep)
        strings_add(&job->keep, name);
    submit(job);
}

const struct copy_progress *store_progress(const struct store *store)
{
    EACH (job, &store->jobs)
        if (job->work == take_snapshot)
            return &job->task.progress;
    return NULL;
}
