/* Short commands whose output matters only if they fail. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "supervisor/state/directory.h"
#include "supervisor/wiring/domains.h"

enum {
    TAIL_SIZE = 512,
    /* Output lies in memory, so writes beyond this fail. */
    MOST_OUTPUT = 32 << 20,
};

struct helper {
    struct tree *tree;
    int output;
    struct event *timer;
    bool timed_out;
    void (*done)(void *context, const char *failure); /* NULL once cancelled */
    void *context;
};

static char *describe_failure(const struct helper *helper, int status)
{
    char tail[TAIL_SIZE + 1] = "";
    off_t size = lseek(helper->output, 0, SEEK_CUR);
    if (pread(helper->output, tail, TAIL_SIZE, size > TAIL_SIZE ? size - TAIL_SIZE : 0) < 0)
        tail[0] = '\0';
    const char *said = trim_blanks(tail);
    AUTO_FREE char *how = helper->timed_out ? copy_string("timed out") : describe_exit(status);
    return format("%s%s%s", how, *said ? "\n" : "", said);
}

static void on_exited(void *context, int status, bool left_children)
{
    struct helper *helper = context;
    if (left_children)
        tree_kill(helper->tree);
    AUTO_FREE char *failure = status ? describe_failure(helper, status) : NULL;
    if (helper->done)
        helper->done(helper->context, failure);
}

static void on_gone(void *context)
{
    struct helper *helper = context;
    loop_forget(&helper->timer);
    close_at(&helper->output);
    free(helper);
}

ON_EVENT(on_timeout, context)
{
    struct helper *helper = context;
    helper->timed_out = true;
    tree_kill(helper->tree);
}

struct helper *helper_run(struct launch *launch, const char *input, millis timeout,
                          void (*done)(void *context, const char *failure), void *context,
                          char **error)
{
    static const struct tree_callbacks callbacks = {on_exited, on_gone};
    AUTO_CLOSE int in = memfd_create("molt-input", MFD_CLOEXEC);
    AUTO_CLOSE int out = memfd_create("molt-output", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (in < 0 || out < 0 || ftruncate(out, MOST_OUTPUT) < 0 ||
        fcntl(out, F_ADD_SEALS, F_SEAL_GROW) < 0 ||
        (input && pwrite(in, input, strlen(input), 0) < 0)) {
        set_error(error, "cannot set up descriptors: %s", strerror(errno));
        return NULL;
    }
    launch->fds[0] = in;
    launch->fds[1] = launch->fds[2] = out;
    launch->fd_count = 3;
    AUTO_FREE struct helper *helper = NEW(struct helper);
    AUTO_FAILURE struct failure failure = {0};
    if (!(helper->tree = tree_launch(launch, state_next_id(), &callbacks, helper, &failure))) {
        set_error(error, "%s", failure.text);
        return NULL;
    }
    helper->output = take_fd(&out);
    helper->done = done;
    helper->context = context;
    helper->timer = loop_timer(on_timeout, helper);
    loop_set(helper->timer, timeout);
    return take_pointer(&helper);
}

void helper_cancel(struct helper *helper)
{
    helper->done = NULL;
    tree_kill(helper->tree);
}
