#include "supervisor/source/progress.h"

bool fail_to(struct copy_error *error, const char *verb, const char *path)
{
    return FAIL_ERRNO(&error->failure, "cannot %s %s", verb, *path ? path : ".");
}

bool fail_unsettled(struct copy_error *error, const char *path)
{
    replace_string(&error->unsettled, *path ? path : ".");
    return FAIL_COPY(
        error,
        "%s in the source is still being written; if it always is, name it in `exclude` "
        "or `persist`",
        error->unsettled);
}

void copy_error_free(struct copy_error *error)
{
    failure_free(&error->failure);
    free(error->unsettled);
    *error = (struct copy_error){0};
}

bool may_go_on(const struct copy_progress *progress, struct copy_error *error)
{
    return !progress->cancelled || FAIL_COPY(error, "cut short");
}
