/* The store's side on the event loop: the queue of jobs, and their callbacks. */
#include "supervisor/snapshots/store.h"

#include "base/list.h"
#include "supervisor/loop/loop.h"
#include "supervisor/loop/work.h"
#include "supervisor/snapshots/jobs.h"

/* Lets the candidate start undisturbed, and a pruned tree become the spare. */
#define SPARE_DELAY ((millis)100)

enum task_kind {
    TAKE,
    CHECK,
    PRUNE,
    PREPARE_SPARE,
};

struct store_task {
    TAILQ_ENTRY(store_task) link;
    struct store *store;
    enum task_kind kind;
    char *current;
    char *snapshot;
    unsigned generation;
    struct strings keep;
    store_callback *done;
    void *context;
    struct store_job job;
};

struct store {
    struct storage storage;
    struct lane lane;
    TAILQ_HEAD(, store_task) tasks;
    struct event *spare_timer;
    bool closed;
};

static void free_store(struct store *store)
{
    free(store->storage.directory);
    free(store);
}

static void free_task(struct store_task *task)
{
    settings_drop(task->job.request.settings);
    free(task->current);
    free(task->snapshot);
    strings_free(&task->keep);
    free(task->job.name);
    free(task->job.warning);
    copy_error_free(&task->job.error);
    free(task);
}

static void run(void *context)
{
    struct store_task *task = context;
    struct store_job *job = &task->job;
    if (job->progress.cancelled)
        return;
    switch (task->kind) {
    case TAKE:
        job->verdict = take_snapshot(job);
        break;
    case CHECK:
        job->verdict = check_snapshot(job, task->snapshot, task->generation);
        break;
    case PRUNE:
        prune_trees(job, &task->keep);
        break;
    case PREPARE_SPARE:
        prepare_spare(job);
        break;
    }
}

static void finish(void *context);

static struct store_task *new_task(struct store *store, enum task_kind kind)
{
    /* The spare gives way to whatever somebody waits for. */
    EACH (other, &store->tasks)
        if (other->kind == PREPARE_SPARE && (kind == TAKE || kind == CHECK))
            other->job.progress.cancelled = true;
    struct store_task *task = NEW(struct store_task);
    task->store = store;
    task->kind = kind;
    task->job.storage = &store->storage;
    TAILQ_INSERT_TAIL(&store->tasks, task, link);
    return task;
}

static void submit(struct store_task *task)
{
    work_submit(&task->store->lane, run, finish, task);
}

ON_EVENT(start_spare, context)
{
    struct store *store = context;
    loop_forget(&store->spare_timer);
    submit(new_task(store, PREPARE_SPARE));
}

static void plan_spare(struct store *store)
{
    if (!store->spare_timer)
        store->spare_timer = loop_timer(start_spare, store);
    loop_set(store->spare_timer, SPARE_DELAY);
}

static void report(struct store_task *task)
{
    struct store *store = task->store;
    const struct store_job *job = &task->job;
    bool done = job->verdict == STORE_DONE;
    EACH (other, &store->tasks)
        if (done && other->kind == PRUNE)
            strings_add(&other->keep, job->name);
    task->done(task->context, &(struct store_result){
                                  .verdict = job->verdict,
                                  .name = done ? job->name : NULL,
                                  .message = done ? job->warning : job->error.failure.text,
                                  .cause = done ? 0 : job->error.failure.cause,
                                  .file = job->error.unsettled,
                              });
}

static void finish(void *context)
{
    struct store_task *task = context;
    struct store *store = task->store;
    bool used_spare = task->kind == TAKE ||
                      (task->kind == CHECK && !same_string(task->job.name, task->snapshot)) ||
                      (task->kind == PREPARE_SPARE && task->job.progress.cancelled);
    if (!store->closed && used_spare && store->storage.large)
        plan_spare(store);
    if (!store->closed && task->done)
        report(task);
    TAILQ_REMOVE(&store->tasks, task, link);
    free_task(task);
    if (store->closed && TAILQ_EMPTY(&store->tasks))
        free_store(store);
}

static struct store_task *new_request(struct store *store, enum task_kind kind,
                                      const struct store_request *request, store_callback *done,
                                      void *context)
{
    struct store_task *task = new_task(store, kind);
    task->job.request = *request;
    task->job.request.settings = settings_hold(request->settings);
    task->job.request.current = task->current = copy_string(request->current);
    task->done = done;
    task->context = context;
    return task;
}

struct store *store_open(const char *directory)
{
    struct store *store = NEW(struct store);
    store->storage.directory = copy_string(directory);
    TAILQ_INIT(&store->tasks);
    return store;
}

void store_close(struct store *store)
{
    store->closed = true;
    loop_forget(&store->spare_timer);
    EACH (task, &store->tasks)
        task->job.progress.cancelled = true;
    if (TAILQ_EMPTY(&store->tasks))
        free_store(store);
}

char *store_path(const struct store *store, const char *run_directory)
{
    return storage_tree(&store->storage, run_directory);
}

void store_take(struct store *store, const struct store_request *request, store_callback *done,
                void *context)
{
    submit(new_request(store, TAKE, request, done, context));
}

void store_check(struct store *store, const struct store_request *request, const char *snapshot,
                 unsigned generation, store_callback *done, void *context)
{
    struct store_task *task = new_request(store, CHECK, request, done, context);
    task->snapshot = copy_string(snapshot);
    task->generation = generation;
    submit(task);
}

void store_prune(struct store *store, const struct strings *keep)
{
    struct store_task *task = new_task(store, PRUNE);
    EACH_STRING (name, keep)
        strings_add(&task->keep, name);
    submit(task);
}

bool store_progress(const struct store *store, struct store_progress *so_far)
{
    EACH (task, &store->tasks) {
        if (task->kind != TAKE)
            continue;
        const struct copy_progress *progress = &task->job.progress;
        *so_far = (struct store_progress){progress->files, progress->total_files, progress->bytes,
                                          progress->total_bytes};
        return true;
    }
    return false;
}
