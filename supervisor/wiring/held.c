/* `on_crash = "hold"`: a crashed runner stays for a debugger, while its domain ends as usual.
 * An app has at most one such process. The first stays, as someone may be looking at it. */
#include <signal.h>
#include <sys/wait.h>

#include "supervisor/state/directory.h"
#include "supervisor/wiring/clients.h"

static void on_exited(void *context, int status, bool left_children)
{
    (void)context, (void)status, (void)left_children;
}

static void on_gone(void *context)
{
    AUTO_FREE struct held *held = context;
    if (held->io->held == held)
        held->io->held = NULL;
    held->io->busy--;
    mark_changed(held->io);
}

static const struct tree_callbacks callbacks = {on_exited, on_gone};

static struct held *new_held(struct app_io *io, uint64_t id, uint64_t domain)
{
    struct held *held = NEW(struct held);
    *held = (struct held){.io = io, .id = id, .domain = domain};
    io->busy++;
    return held;
}

static void hold(struct domain_io *crashed, int signal)
{
    struct app_io *io = app_of(crashed);
    struct held *held = new_held(io, state_next_id(), crashed->domain->id);
    held->tree = tree_split(crashed->tree, W_EXITCODE(0, signal), held->id, &callbacks, held);
    mark_changed(io);
    if (io->held) {
        tree_kill(held->tree);
        return;
    }
    io->held = held;
    warn(io, "domain %ju has crashed, and is held for a debugger as process %d",
         (uintmax_t)held->domain, tree_pid(held->tree));
}

void method_crashed(struct ask *ask)
{
    struct domain_io *io = ask->client->domain;
    int64_t signal;
    if (!io || settings_of(io)->on_crash != CRASH_HOLD || !tree_runs(io->tree) ||
        !ask->params.bytes || !value_integer(value_member(ask->params, "signal"), &signal) ||
        signal < 1 || signal >= NSIG) {
        request_fail(ask->request, RPC_INVALID_REQUEST, "that is for a runner that has crashed");
        return;
    }
    hold(io, (int)signal);
    request_answer(ask->request, slice_of(NULL));
}

void review_held(struct app_io *io)
{
    if (io->held && (!io->app->wanted || io->app->leaving || io->removed))
        tree_kill(io->held->tree);
}

void held_save(struct buffer *out, const struct held *held)
{
    open_object(out, "held");
    add_id_member(out, "id", held->id);
    add_id_member(out, "domain", held->domain);
    tree_save(out, "tree", held->tree);
    close_object(out);
}

void held_resume(struct app_io *io, const json_t *saved)
{
    if (!saved)
        return;
    struct held *held = io->held = new_held(io, (uint64_t)integer_member(saved, "id"),
                                            (uint64_t)integer_member(saved, "domain"));
    held->tree = tree_resume(json_object_get(saved, "tree"), held->id, &callbacks, held);
}
