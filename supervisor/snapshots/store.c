/* The store's side on the event loop: the queue of jobs, and their callbacks. */
#include "supervisor/snapshots/store.h"

#include <stdatomic.h>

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

struct task {
    TAILQ_ENTRY(task) link;
    struct store *store;
    enum task_kind kind;
    struct store_request request;
    char *current;
    char *snapshot;
    unsigned generation;
    struct strings keep;
    store_callback *done;
    void *context;
    struct copy_progress progress;
    struct job_result result;
    atomic_bool begun;
    bool repeats; /* the check before it, which had not begun: if that passes, so does this */
};

struct store {
    struct storage storage;
    struct lane lane;
    TAILQ_HEAD(tasks, task) tasks;
    struct event *spare_timer;
    /* While its callback runs: a take whose findings answer the check that usually follows. */
    const struct task *taken;
    bool closed;
};

static void free_store(struct store *store)
{
    free(store->storage.directory);
    free(store);
}

static void free_task(struct task *task)
{
    settings_drop(task->request.settings);
    free(task->current);
    free(task->snapshot);
    strings_free(&task->keep);
    free(task->result.name);
    free(task->result.warning);
    copy_error_free(&task->result.error);
    free(task);
}

static void run(void *context)
{
    struct task *task = context;
    struct storage *storage = &task->store->storage;
    task->begun = true;
    if (task->progress.cancelled || task->result.name)
        return;
    switch (task->kind) {
    case TAKE:
        take_snapshot(storage, &task->request, &task->progress, &task->result);
        break;
    case CHECK:
        check_snapshot(storage, &task->request, task->snapshot, task->generation, &task->progress,
                       &task->result);
        break;
    case PRUNE:
        prune_places(storage, &task->keep, &task->progress);
        break;
    case PREPARE_SPARE:
        prepare_spare(storage, &task->progress);
        break;
    }
}

static void finish(void *context);

static struct task *new_task(struct store *store, enum task_kind kind)
{
    /* The spare gives way to whatever somebody waits for. */
    EACH (other, &store->tasks)
        if (other->kind == PREPARE_SPARE && (kind == TAKE || kind == CHECK))
            other->progress.cancelled = true;
    struct task *task = NEW(struct task);
    task->store = store;
    task->kind = kind;
    TAILQ_INSERT_TAIL(&store->tasks, task, link);
    return task;
}

static void submit(struct task *task)
{
    work_submit(&task->store->lane, run, finish, task);
}

static void start_spare(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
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

static void report(struct task *task)
{
    struct store *store = task->store;
    const struct job_result *result = &task->result;
    bool done = result->verdict == STORE_DONE;
    EACH (other, &store->tasks)
        if (done && other->kind == PRUNE)
            strings_add(&other->keep, result->name);
    store->taken = done && task->kind == TAKE && result->is_place ? task : NULL;
    task->done(task->context, &(struct store_result){
                                  .verdict = result->verdict,
                                  .name = done ? result->name : NULL,
                                  .message = done ? result->warning : result->error.failure.text,
                                  .cause = done ? 0 : result->error.failure.cause,
                                  .file = result->error.unsettled,
                              });
    store->taken = NULL;
}

static void pass_check(struct task *task, const char *place)
{
    task->result.name = copy_string(place);
    task->begun = true;
}

static void finish(void *context)
{
    struct task *task = context, *next = TAILQ_NEXT(task, link);
    struct store *store = task->store;
    while (next && next->kind == PRUNE)
        next = TAILQ_NEXT(next, link);
    if (next && next->repeats && task->kind == CHECK && task->result.verdict == STORE_DONE &&
        task->result.name)
        pass_check(next, task->result.name);
    bool used_spare = task->kind == TAKE ||
                      (task->kind == CHECK && !same_string(task->result.name, task->snapshot)) ||
                      (task->kind == PREPARE_SPARE && task->progress.cancelled);
    if (!store->closed && used_spare && store->storage.large)
        plan_spare(store);
    if (!store->closed && task->done)
        report(task);
    TAILQ_REMOVE(&store->tasks, task, link);
    free_task(task);
    if (store->closed && TAILQ_EMPTY(&store->tasks))
        free_store(store);
}

static struct task *new_request(struct store *store, enum task_kind kind,
                                const struct store_request *request, store_callback *done,
                                void *context)
{
    struct task *task = new_task(store, kind);
    task->request = *request;
    task->request.settings = settings_hold(request->settings);
    task->request.current = task->current = copy_string(request->current);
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
        task->progress.cancelled = true;
    if (TAILQ_EMPTY(&store->tasks))
        free_store(store);
}

char *store_path(const struct store *store, const char *place)
{
    return storage_tree(&store->storage, place);
}

void store_take(struct store *store, const struct store_request *request, store_callback *done,
                void *context)
{
    submit(new_request(store, TAKE, request, done, context));
}

/* An app's followers all ask the same, and at about the same time. A prune in between leaves what
 * they need. */
static bool is_repeat(const struct task *task)
{
    const struct task *first = TAILQ_PREV(task, tasks, link);
    while (first && (first->kind == PRUNE || (first->repeats && !first->begun)))
        first = TAILQ_PREV(first, tasks, link);
    return first && first->kind == CHECK && !first->begun &&
           same_string(first->snapshot, task->snapshot) &&
           same_string(first->current, task->current) && first->generation == task->generation &&
           first->request.settings == task->request.settings &&
           first->request.force == task->request.force && first->request.uid == task->request.uid;
}

void store_check(struct store *store, const struct store_request *request, const char *snapshot,
                 unsigned generation, store_callback *done, void *context)
{
    struct task *task = new_request(store, CHECK, request, done, context);
    task->snapshot = copy_string(snapshot);
    task->generation = generation;
    const struct task *taken = store->taken;
    if (taken && same_string(taken->result.name, snapshot) &&
        same_string(taken->current, request->current) && (request->force || !taken->request.force))
        pass_check(task, snapshot);
    else
        task->repeats = is_repeat(task);
    submit(task);
}

void store_prune(struct store *store, const struct strings *keep)
{
    struct task *task = new_task(store, PRUNE);
    EACH_STRING (name, keep)
        strings_add(&task->keep, name);
    submit(task);
}

bool store_progress(const struct store *store, struct store_progress *so_far)
{
    EACH (task, &store->tasks) {
        if (task->kind != TAKE)
            continue;
        const struct copy_progress *progress = &task->progress;
        *so_far = (struct store_progress){progress->files, progress->total_files, progress->bytes,
                                          progress->total_bytes};
        return true;
    }
    return false;
}
