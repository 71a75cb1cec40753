#include "supervisor/source/progress.h"

#include <pthread.h>

bool fail_to(struct copy_task *task, const char *verb, const char *path)
{
    return FAIL_ERRNO(&task->failure, "cannot %s %s", verb, *path ? path : ".");
}

bool fail_unsettled(struct copy_task *task, const char *path)
{
    replace_string(&task->unsettled, *path ? path : ".");
    return FAIL_COPY(
        task,
        "%s in the source is still being written; if it always is, name it in `exclude` "
        "or `persist`",
        task->unsettled);
}

void copy_task_free(struct copy_task *task)
{
    failure_free(&task->failure);
    replace_string(&task->unsettled, NULL);
}

struct copy_progress *progress_of(struct copy_task *task)
{
    return &(task->parent ? task->parent : task)->progress;
}

bool may_go_on(struct copy_task *task)
{
    return !progress_of(task)->cancelled || FAIL_COPY(task, "cut short");
}

struct side_step {
    copy_step *step;
    void *context;
    struct copy_task *task;
};

static void *run_side(void *context)
{
    struct side_step *side = context;
    return side->step(side->context, side->task) ? side : NULL;
}

bool run_both(struct copy_task *task, bool apart, copy_step *first, copy_step *second,
              void *context)
{
    AUTO_COPY_TASK struct copy_task own = {.parent = task};
    struct side_step side = {first, context, &own};
    pthread_t thread;
    if (!apart || pthread_create(&thread, NULL, run_side, &side) != 0)
        return first(context, task) && second(context, task);
    bool second_done = second(context, task);
    void *first_done;
    pthread_join(thread, &first_done);
    if (first_done)
        return second_done;
    replace_string(&task->unsettled, own.unsettled);
    return FAIL_BECAUSE(&task->failure, own.failure.cause, "%s", own.failure.text);
}
