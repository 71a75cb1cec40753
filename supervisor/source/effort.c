#include "supervisor/source/effort.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

bool trouble_with(struct trouble *trouble, const char *verb, const char *path)
{
    return FAIL(&trouble->message, "cannot %s %s: %s", verb, *path ? path : ".", strerror(errno));
}

bool trouble_unsettled(struct trouble *trouble, const char *path)
{
    replace_string(&trouble->unsettled, *path ? path : ".");
    return FAIL(&trouble->message,
                "%s in the source is still being written; if it always is, name it in `exclude` "
                "or `persist`",
                trouble->unsettled);
}

void trouble_free(struct trouble *trouble)
{
    free(trouble->message);
    free(trouble->unsettled);
    *trouble = (struct trouble){0};
}

bool effort_goes_on(const struct effort *effort, struct trouble *trouble)
{
    return !effort->cancelled || FAIL(&trouble->message, "cut short");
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
