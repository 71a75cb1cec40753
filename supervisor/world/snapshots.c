/* An app's snapshots: taking, checking and pruning them, and the `current` link. */
#include "fs/file.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/state/directory.h"
#include "supervisor/watch/watcher.h"
#include "supervisor/world/internal.h"

/* A question to a store, until the core has heard the answer. */
struct store_question {
    TAILQ_ENTRY(store_question) link;
    struct app *app, *owner; /* of the store */
    struct settings *settings;
    unsigned check;
    uid_t uid;
    char *snapshot; /* once it is taken */
    struct lookup *lookup;
};

/* Owns them, as those that a shutdown cuts short get no answer. */
static TAILQ_HEAD(, store_question) questions = TAILQ_HEAD_INITIALIZER(questions);

static struct store_question *new_question(struct app *app, struct app *owner)
{
    struct store_question *question = NEW(struct store_question);
    *question = (struct store_question){
        .app = app, .owner = owner, .settings = settings_retain(app->settings)};
    pin_app(app);
    pin_app(owner);
    TAILQ_INSERT_TAIL(&questions, question, link);
    return question;
}

static void free_question(struct store_question *question)
{
    TAILQ_REMOVE(&questions, question, link);
    unpin_app(question->app);
    unpin_app(question->owner);
    lookup_end(&question->lookup);
    settings_drop(question->settings);
    free(question->snapshot);
    free(question);
}

/* Passes a warning on, and gives the failure if there is one. */
static struct failure read_result(struct app *app, const struct store_result *result)
{
    if (result->verdict != STORE_DONE)
        return (struct failure){copy_string(result->message), result->cause};
    if (result->message)
        warn(app, "%s", result->message);
    return (struct failure){0};
}

/* A snapshot runs as its source's owner only if that was the same before the copy and after. */
static void on_owner_found(void *context)
{
    struct store_question *question = context;
    struct app_world *world = question->app->world;
    AUTO_FAILURE struct failure failure = {0};
    if (lookup_has_user(question->lookup, &failure) && question->lookup->user.uid != question->uid)
        failure_set(&failure, 0, "the source changed hands while it was copied");
    if (failure.text) {
        app_snapshot_failed(question->app, &failure);
    } else {
        if (!world->owners)
            world->owners = json_object();
        json_object_set_new(world->owners, question->snapshot, json_integer(question->uid));
        app_snapshot_taken(question->app, question->snapshot);
    }
    free_question(question);
}

static void on_taken(void *context, const struct store_result *result)
{
    struct store_question *question = context;
    struct app *app = question->app;
    AUTO_FAILURE struct failure failure = read_result(app, result);
    if (result->verdict == STORE_UNSETTLED) {
        if (app->world->watcher)
            watcher_note_writer(app->world->watcher, result->file);
        app_snapshot_met_writer(app, failure.text);
    } else if (result->verdict != STORE_DONE) {
        app_snapshot_failed(app, &failure);
    } else if (runs_as_owner(question->settings)) {
        question->snapshot = copy_string(result->name);
        question->lookup = lookup_begin(app, question->settings, "", on_owner_found, question);
        return;
    } else {
        app_snapshot_taken(app, result->name);
    }
    free_question(question);
}

/* A copy must not be easier to reach than its source. While that is missing, nothing changes. */
static bool make_app_directory(const struct app *app, const struct lookup *lookup,
                               struct failure *failure)
{
    AUTO_FREE char *directory = app_directory(app);
    struct stat status;
    bool open_to_all = lookup->resolved_source
                           ? lookup->source_is_public
                           : stat(directory, &status) == 0 && status.st_mode & S_IXOTH;
    return state_make_app_directory(directory, open_to_all) ||
           FAIL_ERRNO(failure, "cannot make %s", directory);
}

bool world_take_snapshot(struct app *app, bool force, bool patient, struct failure *failure)
{
    const struct lookup *lookup = app->world->lookup;
    if (!make_app_directory(app, lookup, failure) || !lookup_has_user(lookup, failure))
        return false;
    const char *current = app->releases.run_directory;
    const struct store_request request = {.settings = app->settings,
                                          .current = *current ? current : NULL,
                                          .force = force,
                                          .patient = patient,
                                          .uid = lookup->user.uid,
                                          .gid = lookup->user.gid};
    struct store_question *question = new_question(app, app);
    question->uid = lookup->user.uid;
    store_take(store_of(app), &request, on_taken, question);
    return true;
}

static void on_checked(void *context, const struct store_result *result)
{
    struct store_question *question = context;
    AUTO_FAILURE struct failure failure = read_result(question->app, result);
    if (result->verdict == STORE_DONE)
        app_check_passed(question->app, question->check, result->name);
    else
        app_check_failed(question->app, question->check, result->verdict == STORE_DAMAGED,
                         &failure);
    free_question(question);
}

bool world_check(struct generation *generation, const struct check_request *check,
                 struct failure *failure)
{
    const struct lookup *lookup = generation->world->lookup;
    if (!lookup_has_user(lookup, failure)) {
        forget_user(generation);
        return false;
    }
    const struct store_request request = {.settings = check->settings,
                                          .current = *check->current ? check->current : NULL,
                                          .force = check->force,
                                          .uid = lookup->user.uid,
                                          .gid = lookup->user.gid};
    struct store_question *question = new_question(generation->app, check->owner);
    question->check = generation->check;
    store_check(store_of(check->owner), &request, generation->release.snapshot, check->generation,
                on_checked, question);
    return true;
}

void world_prune(struct app *app, const struct strings *needed)
{
    const char *snapshot;
    json_t *owner;
    void *next;
    json_object_foreach_safe (app->world->owners, next, snapshot, owner) {
        if (!strings_contain(needed, snapshot))
            json_object_del(app->world->owners, snapshot);
    }
    store_prune(store_of(app), needed);
}

void link_current(const struct generation *live)
{
    struct app *app = live->app, *leader = app_leader(app, live->release.settings);
    const char *source = live->release.settings->source;
    if (!leader || (!*live->run_directory && !source))
        return;
    AUTO_FREE char *target = *live->run_directory
                                 ? store_path(store_of(leader), live->run_directory)
                                 : copy_string(source);
    AUTO_FREE char *directory = app_directory(app);
    AUTO_FREE char *link = path_from(directory, "current");
    AUTO_FREE char *draft = format("%s.new", link);
    const char *relative = path_below(target, directory);
    unlink(draft);
    if (!make_directories(directory, 0700) || symlink(relative ? relative : target, draft) < 0 ||
        rename(draft, link) < 0)
        warn(app, "cannot update %s: %s", link, strerror(errno));
}
