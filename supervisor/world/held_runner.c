/* `on_crash = "hold"`: a crashed runner stays for a debugger, while its domain ends as usual.
 * An app has at most one such process. The first stays, as someone may be looking at it. */
#include <sys/wait.h>

#include "supervisor/state/directory.h"
#include "supervisor/world/exports.h"
#include "supervisor/world/internal.h"

static void on_gone(void *context)
{
    AUTO_FREE struct held_runner *held = context;
    if (held->app->world->held == held)
        held->app->world->held = NULL;
    unpin_app(held->app);
    mark_changed(held->app);
}

static const struct tree_callbacks callbacks = {.gone = on_gone};

static struct held_runner *new_held(struct app *app, uint64_t id, uint64_t domain)
{
    struct held_runner *held = NEW(struct held_runner);
    *held = (struct held_runner){.app = app, .id = id, .domain = domain};
    pin_app(app);
    return held;
}

void hold_runner(struct domain *crashed, int signal)
{
    struct app *app = app_of(crashed);
    struct held_runner *held = new_held(app, state_next_id(), crashed->id);
    held->tree =
        tree_split(crashed->world->tree, W_EXITCODE(0, signal), held->id, &callbacks, held);
    mark_changed(app);
    if (app->world->held) {
        tree_kill(held->tree);
        return;
    }
    app->world->held = held;
    warn(app, "domain %ju has crashed, and is held for a debugger as process %d",
         (uintmax_t)held->domain, tree_pid(held->tree));
}

void review_held(struct app *app)
{
    if (app->world->held && !app_is_staying(app))
        tree_kill(app->world->held->tree);
}

void held_save(struct buffer *out, const struct held_runner *held)
{
    open_object(out, "held");
    add_id_member(out, "id", held->id);
    add_id_member(out, "domain", held->domain);
    tree_save(out, "tree", held->tree);
    close_object(out);
}

void held_resume(struct app *app, const json_t *saved)
{
    if (!saved)
        return;
    struct held_runner *held = app->world->held = new_held(
        app, (uint64_t)integer_member(saved, "id"), (uint64_t)integer_member(saved, "domain"));
    held->tree = tree_resume(json_object_get(saved, "tree"), held->id, &callbacks, held);
}
