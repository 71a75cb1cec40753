/* Joins the core to the watcher and the snapshot store. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/source/owner.h"
#include "supervisor/state/directory.h"
#include "supervisor/watch/watcher.h"
#include "supervisor/wiring/templates.h"

/* A question to a store. Its answer comes from the loop even where no store had to be asked. */
struct errand {
    TAILQ_ENTRY(errand) link;
    struct app_io *io, *leader;
    struct settings *settings;
    void (*done)(const struct errand *errand, const struct store_result *result);
    unsigned check;
    uid_t owner;
    enum store_verdict verdict;
    char *text;
    struct warm_template *warm; /* held until the answer has been acted on */
};

/* Owns the errands, as those that a shutdown cuts short get no answer. */
static TAILQ_HEAD(, errand) errands = TAILQ_HEAD_INITIALIZER(errands);

struct app_io *leader_of(struct app_io *io, const struct settings *settings)
{
    return settings->follows ? find_app(settings->follows) : io;
}

struct store *store_of(struct app_io *io)
{
    if (!io->store) {
        AUTO_FREE char *directory = app_directory(io);
        io->store = store_open(directory);
    }
    return io->store;
}

/* The source may have changed hands, or be gone, since the snapshot was taken. */
bool default_user(struct app_io *io, const struct settings *settings, const char *snapshot,
                  uid_t *uid, char **error)
{
    *uid = geteuid();
    const struct app_io *leader = leader_of(io, settings);
    if (*uid != 0 || settings->user || !leader || !(settings->source || settings->follows))
        return true;
    const json_t *owner = json_object_get(leader->owners, snapshot);
    if (!owner)
        return source_owner(leader == io ? settings : leader->app->settings, uid, error);
    *uid = (uid_t)json_integer_value(owner);
    return true;
}

static struct errand *new_errand(struct app_io *io, struct settings *settings,
                                 void (*done)(const struct errand *, const struct store_result *))
{
    io->busy++;
    struct errand *errand = NEW(struct errand);
    struct app_io *leader = settings->follows ? find_app(settings->follows) : NULL;
    *errand = (struct errand){.io = io,
                              .leader = leader ? leader : io,
                              .settings = settings_hold(settings),
                              .done = done};
    TAILQ_INSERT_TAIL(&errands, errand, link);
    errand->leader->busy++;
    return errand;
}

void drop_foreseen_templates(void)
{
    EACH (errand, &errands)
        if (errand->warm)
            template_drop(take_pointer(&errand->warm));
}

static void finish_errand(void *context, const struct store_result *result)
{
    struct errand *errand = context;
    TAILQ_REMOVE(&errands, errand, link);
    errand->io->busy--;
    errand->leader->busy--;
    if (errand->leader->removed)
        mark_changed(errand->leader);
    if (result->verdict == STORE_DONE && result->message)
        warn(errand->io, "%s", result->message);
    errand->done(errand, result);
    if (errand->warm)
        template_drop(errand->warm);
    settings_drop(errand->settings);
    free(errand->text);
    free(errand);
}

ON_EVENT(on_own_answer, context)
{
    const struct errand *errand = context;
    bool done = errand->verdict == STORE_DONE;
    finish_errand(context, &(struct store_result){.verdict = errand->verdict,
                                                  .name = done ? errand->text : NULL,
                                                  .message = done ? NULL : errand->text});
}

static void answer_errand(struct errand *errand, enum store_verdict verdict, const char *text)
{
    errand->verdict = verdict;
    errand->text = copy_string(text);
    if (event_base_once(loop_base(), -1, EV_TIMEOUT, on_own_answer, errand, NULL) < 0)
        abort();
}

/* A copy must not be easier to reach than its source. While that is missing, nothing changes. */
static bool all_can_reach(const char *source, const char *copies)
{
    AUTO_FREE char *path = realpath(source, NULL);
    struct stat status;
    if (!path)
        return stat(copies, &status) == 0 && status.st_mode & S_IXOTH;
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        if (*path && (stat(path, &status) < 0 || !(status.st_mode & S_IXOTH)))
            return false;
    }
    return true;
}

static bool make_request(struct errand *errand, const char *snapshot, struct store_request *request,
                         char **error)
{
    const struct app *app = errand->io->app;
    struct identity user;
    bool found = find_user(errand->io, errand->settings, snapshot, &user, error);
    *request = (struct store_request){.settings = errand->settings,
                                      .current = *app->place ? app->place : NULL,
                                      .uid = user.uid,
                                      .gid = user.gid};
    errand->owner = user.uid;
    identity_free(&user);
    return found;
}

static bool note_owner(const struct errand *errand, const char *snapshot, char **error)
{
    struct app_io *io = errand->io;
    if (geteuid() != 0 || errand->settings->user || errand->settings->follows)
        return true;
    uid_t owner;
    if (!source_owner(errand->settings, &owner, error))
        return false;
    if (owner != errand->owner)
        return FAIL(error, "the source changed hands while it was copied");
    if (!io->owners)
        io->owners = json_object();
    json_object_set_new(io->owners, snapshot, json_integer(owner));
    return true;
}

/* A snapshot can wait its turn for longer than `settle`. The change that came meanwhile settles by
 * itself, and brings the deploy back. */
static bool is_overtaken(struct app_io *io)
{
    const struct wish *taking = &io->app->taking;
    return taking->cause == CAUSE_DEPLOY && !taking->insist && io->watcher &&
           io->app->settings->watching && watcher_quiet_broken(io->watcher);
}

static void on_taken(const struct errand *errand, const struct store_result *result)
{
    struct app_io *io = errand->io;
    AUTO_FREE char *error = NULL;
    if (result->verdict == STORE_UNSETTLED) {
        if (io->watcher && result->file)
            watcher_retry(io->watcher, result->file);
        else if (io->watcher && !io->holds)
            watcher_retry(io->watcher, NULL);
        if (io->app->taking.cause == CAUSE_START && result->file)
            warn(io, "waiting for the source: %s", result->message);
        app_snapshot_put_off(io->app);
    } else if (result->verdict != STORE_DONE) {
        app_snapshot_failed(io->app, result->message);
    } else if (is_overtaken(io)) {
        io->app->untidy = true;
        app_snapshot_put_off(io->app);
    } else if (!note_owner(errand, result->name, &error)) {
        app_snapshot_failed(io->app, error);
    } else {
        app_snapshot_taken(io->app, result->name);
    }
}

static void follow(struct errand *errand)
{
    const struct app *leader = errand->leader->app;
    const char *snapshot = leader->live ? leader->live->release.snapshot : leader->latest.snapshot;
    AUTO_FREE char *none =
        format("%s, which it follows, has not run yet", errand->settings->follows);
    answer_errand(errand, *snapshot ? STORE_DONE : STORE_FAILED, *snapshot ? snapshot : none);
}

void world_take_snapshot(struct app *app)
{
    struct app_io *io = io_of(app);
    struct errand *errand = new_errand(io, app->settings, on_taken);
    if (app->settings->follows) {
        follow(errand);
        return;
    }
    if (!io->watcher)
        watch_source(io, app->settings);
    /* With `watch` off, nothing would come back to a source that was put off. */
    bool patient = !app->taking.insist && app->settings->watching;
    if (patient && (watcher_unsettled(io->watcher) || is_overtaken(io))) {
        answer_errand(errand, STORE_UNSETTLED, NULL);
        return;
    }
    AUTO_FREE char *error = NULL;
    AUTO_FREE char *directory = app_directory(io);
    struct store_request request;
    if (!state_make_app_directory(directory, all_can_reach(app->settings->source, directory)))
        set_error(&error, "cannot make %s: %s", directory, strerror(errno));
    if (error || !make_request(errand, "", &request, &error)) {
        answer_errand(errand, STORE_FAILED, error);
        return;
    }
    request.force = app->taking.force;
    request.patient = patient;
    io->half_deployed = false;
    watcher_forget(io->watcher);
    store_take(store_of(io), &request, finish_errand, errand);
    errand->warm = foresee_template(io);
    show_progress(io);
}

static void on_checked(const struct errand *errand, const struct store_result *result)
{
    if (result->verdict == STORE_DONE)
        app_checked(errand->io->app, errand->check, CHECK_PASSED, result->name);
    else
        app_checked(errand->io->app, errand->check,
                    result->verdict == STORE_DAMAGED ? CHECK_DAMAGED : CHECK_REFUSED,
                    result->message);
}

void world_check(struct generation *generation)
{
    const struct release *release = &generation->release;
    struct errand *errand = new_errand(io_of(generation->app), release->settings, on_checked);
    errand->check = generation->check;
    AUTO_FREE char *error = NULL;
    struct store_request request;
    if (!make_request(errand, release->snapshot, &request, &error)) {
        answer_errand(errand, STORE_FAILED, error);
        return;
    }
    request.force = generation->force;
    unsigned number = generation->number;
    const struct generation *lead = errand->leader->app->live;
    if (release->settings->follows) {
        /* It runs where its leader does, which has answered for what is left behind. */
        bool shared = lead && same_string(lead->release.snapshot, release->snapshot);
        request.settings = shared ? lead->release.settings : errand->leader->app->settings;
        request.current = shared ? lead->place : request.current;
        request.force = true;
        number = shared ? lead->number : number;
    }
    store_check(store_of(errand->leader), &request, release->snapshot, number, finish_errand,
                errand);
}

static void prune(struct app_io *io)
{
    AUTO_STRINGS struct strings needed = {0};
    app_list_needed(io->app, &needed);
    for (size_t i = 0; i < io->app->needed_by.count; i++)
        if (same_string(io->app->needed_by.apps[i]->settings->follows, io->name))
            app_list_needed(io->app->needed_by.apps[i], &needed);
    const char *snapshot;
    json_t *owner;
    void *next;
    json_object_foreach_safe (io->owners, next, snapshot, owner) {
        if (!strings_contain(&needed, snapshot))
            json_object_del(io->owners, snapshot);
    }
    store_prune(store_of(io), &needed);
}

void world_prune(struct app *app)
{
    struct app_io *leader = leader_of(io_of(app), app->settings);
    if (leader && !leader->app->taking.made && !supervisor.shutting_down)
        prune(leader);
}

void link_current(const struct generation *live)
{
    struct app_io *io = io_of(live->app), *leader = leader_of(io, live->release.settings);
    const char *source = live->release.settings->source;
    if (!leader || (!*live->place && !source))
        return;
    AUTO_FREE char *target =
        *live->place ? store_path(store_of(leader), live->place) : copy_string(source);
    AUTO_FREE char *directory = app_directory(io);
    AUTO_FREE char *link = path_from(directory, "current");
    AUTO_FREE char *draft = format("%s.new", link);
    const char *relative = path_below(target, directory);
    unlink(draft);
    if (!make_directories(directory, 0700) || symlink(relative ? relative : target, draft) < 0 ||
        rename(draft, link) < 0)
        warn(io, "cannot update %s: %s", link, strerror(errno));
}

void tell_followers(const struct app *leader)
{
    for (size_t i = 0; i < leader->needed_by.count; i++) {
        struct app *app = leader->needed_by.apps[i];
        if (same_string(app->settings->follows, leader->settings->name) && app->wanted &&
            !app->dormant && !app->wish.made) {
            wish_for(app, (struct wish){.cause = CAUSE_DEPLOY});
            world_wake_at(app, 0);
        }
    }
}

static void on_settled(void *io)
{
    app_source_changed(((struct app_io *)io)->app);
}

static void on_watcher_warning(void *io, const char *message)
{
    warn(io, "%s", message);
}

void watch_source(struct app_io *io, struct settings *settings)
{
    static const struct watcher_callbacks callbacks = {on_settled, on_watcher_warning};
    struct watcher *old = io->watcher;
    io->watcher = settings->source ? watcher_open(settings, &callbacks, io) : NULL;
    for (unsigned i = 0; io->watcher && i < io->holds; i++)
        watcher_hold(io->watcher);
    if (!old)
        return;
    AUTO_FREE char *pending = watcher_waiting_for(old);
    if (pending && io->watcher)
        watcher_retry(io->watcher, NULL);
    watcher_close(old);
}
