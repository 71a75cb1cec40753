#include "supervisor/source/progress.h"

#include <pthread.h>

bool fail_to(struct copy_error *error, const char *verb, const char *path)
{
    return FAIL_ERRNO(&error->failure, "cannot %s %s", verb, *path ? path : ".");
}

bool fail_as(struct copy_error *error, const struct copy_error *other)
{
    return FAIL_BECAUSE(&error->failure, other->failure.cause, "%s", other->failure.text);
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

struct call {
    void (*step)(void *);
    void *context;
};

static void *make_call(void *context)
{
    const struct call *call = context;
    call->step(call->context);
    return NULL;
}

void run_both(bool worthwhile, void (*first_step)(void *), void *first, void (*second_step)(void *),
              void *second)
{
    pthread_t thread;
    struct call call = {second_step, second};
    bool apart = worthwhile && pthread_create(&thread, NULL, make_call, &call) == 0;
    first_step(first);
    if (apart)
        pthread_join(thread, NULL);
    else
        second_step(second);
}
