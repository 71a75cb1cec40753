#include "supervisor/calls/calls.h"
#include "supervisor/daemon/daemon.h"

/* An `add` until its app is ready; a `remove`, or an `add` that failed, until the name is free. */
struct guest_request {
    struct waiter waiter;
    TAILQ_ENTRY(guest_request) link;
    struct app *app;
    struct request *request;
    char *failure;
    struct event *timer;
};

static TAILQ_HEAD(, guest_request) removals = TAILQ_HEAD_INITIALIZER(removals);
static size_t unanswered;

bool guests_pending(void)
{
    return unanswered > 0;
}

static struct guest_request *new_request(struct app *app, struct request *request)
{
    struct guest_request *asked = NEW(struct guest_request);
    *asked = (struct guest_request){.app = app, .request = request};
    unanswered++;
    return asked;
}

static void answer(struct guest_request *asked)
{
    if (asked->failure)
        request_fail(asked->request, RPC_FAILED, "%s", asked->failure);
    else
        answer_once_saved(asked->request, NULL);
    unanswered--;
    free(asked->failure);
    free(asked);
}

static void begin_removal(struct guest_request *asked)
{
    TAILQ_INSERT_TAIL(&removals, asked, link);
    supervisor_changed = true;
    app_remove(asked->app, NULL);
}

void remove_guest(struct app *app, struct request *request)
{
    begin_removal(new_request(app, request));
}

void forget_guest(struct app *app)
{
    if (!app->world->guest)
        return;
    app->world->guest = false;
    EACH_SAFELY (asked, &removals) {
        if (asked->app == app) {
            TAILQ_REMOVE(&removals, asked, link);
            answer(asked);
        }
    }
}

ON_EVENT(on_outcome, context)
{
    struct guest_request *asked = context;
    loop_forget(&asked->timer);
    unpin_app(asked->app);
    if (asked->failure && asked->app->world->guest)
        begin_removal(asked);
    else
        answer(asked);
}

/* This comes from within the core, which must not be called back. */
static void on_started(struct waiter *waiter, struct app *app, const char *failure)
{
    (void)app;
    struct guest_request *asked = (struct guest_request *)waiter;
    asked->failure = copy_string(failure);
    asked->timer = loop_timer(on_outcome, asked);
    loop_set(asked->timer, 0);
}

/* No releases are read: an earlier guest of this name must not be what this one falls back to. */
static void admit(struct settings *settings, struct request *request)
{
    struct app *app = add_app(settings);
    app->world->guest = supervisor_changed = true;
    pin_app(app);
    struct guest_request *asked = new_request(app, request);
    asked->waiter.answer = on_started;
    app_apply(app, settings, &asked->waiter);
}

static void on_settings_read(void *request, struct config *config, const char *error)
{
    const char *name = config ? config->apps[0]->name : NULL;
    unanswered--;
    request_hold_others(request, false);
    if (!config)
        request_fail(request, RPC_BAD_CONFIG, "%s", error);
    else if (find_app(name) || same_string(name, HOST_APP))
        request_fail(request, RPC_BAD_CONFIG, "the name \"%s\" is taken", name);
    else if (supervisor.shutting_down)
        request_fail(request, RPC_FAILED, "molt is shutting down");
    else
        admit(config->apps[0], request);
    config_free(config);
}

void add_guest(json_t *origin, struct request *request)
{
    unanswered++;
    /* What the client asks next may be about this app. */
    request_hold_others(request, true);
    read_config(origin, on_settings_read, request);
}
