#include "supervisor/source/progress.h"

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

bool may_go_on(struct copy_task *task)
{
    return !task->progress.cancelled || FAIL_COPY(task, "cut short");
}
