/* The fleet: one master copy of an app, deployed to every node. docs/fleet.md is the manual, and
 * fleet.h has the model. */
#include <curl/curl.h>

#include "plugins/fleet/follower.h"
#include "plugins/fleet/publisher.h"

/* So that a call whose caller has left does not stay. */
#define LONGEST_WAIT (20 * SECOND)

/* One for each app in `publish` and in `follow`, in their order. */
static struct publisher **publishers;
static struct follower **followers;

static int fail(const char *context, const char *error)
{
    note("%s%s", context, error);
    return 1;
}

static int load(molt_domain *domain)
{
    fleet_domain = domain;
    if (sodium_init() < 0 || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return fail("", "libsodium or libcurl cannot start");
    json_object_seed(0);
    AUTO_FREE char *error = NULL;
    /* It holds nothing, so this can only fail; how it fails shows whether it may act. */
    if (local_release(molt_name(domain), false, NULL, &error) == MOLT_DENIED)
        return fail("the fleet app: ", error);
    AUTO_JSON json_t *data = NULL;
    if (local_ask("data.get", NULL, &data, &error) ||
        !settings_load(json_object_get(data, "value"), &error))
        return fail("the fleet's `data`: ", error);
    etcd_pick_member();
    return 0;
}

static bool open_apps(char **error)
{
    publishers = allocate(settings.publish.count + 1, sizeof(struct publisher *));
    followers = allocate(settings.follow.count + 1, sizeof(struct follower *));
    for (size_t i = 0; i < settings.publish.count; i++)
        if (!(publishers[i] = publisher_open(settings.publish.items[i], error)))
            return false;
    for (size_t i = 0; i < settings.follow.count; i++)
        if (!(followers[i] = follower_open(settings.follow.items[i], error)))
            return false;
    return true;
}

static bool start_threads(char **error)
{
    /* Only the master hears of every node, so that a roll-out's cost grows with their number, and
     * not with its square. */
    static char everything[] = "", releases[] = "releases/";
    bool started = thread_start(mirror_run, *publishers ? everything : releases, error) &&
                   thread_start(presence_run, NULL, error);
    for (struct publisher **publisher = publishers; started && *publisher; publisher++)
        started = thread_start(publisher_run, *publisher, error);
    for (struct follower **follower = followers; started && *follower; follower++)
        started = thread_start(follower_run, *follower, error);
    return started;
}

static int start(molt_domain *domain)
{
    (void)domain;
    AUTO_FREE char *error = NULL;
    if (!local_ask("events", NULL, NULL, &error) && open_apps(&error) && start_threads(&error))
        return 0;
    threads_stop();
    return fail("", error);
}

static void stop(molt_domain *domain, const char *reason)
{
    (void)domain, (void)reason;
    threads_stop();
    presence_end();
}

static void event(molt_domain *domain, molt_event kind, const char *detail)
{
    (void)domain, (void)detail;
    if (kind == MOLT_NOTIFICATION)
        wake_threads();
}

/* Adds the members of the answer. */
typedef bool answerer(const json_t *params, struct buffer *out, char **error);

struct fleet_call {
    molt_call *call;
    answerer *answer;
};

static void run_job(void *context)
{
    AUTO_FREE struct fleet_call *job = context;
    AUTO_JSON json_t *params = json_loads(molt_params(job->call), 0, NULL);
    AUTO_FREE char *error = NULL;
    AUTO_BUFFER struct buffer out = new_object();
    if (job->answer(params, &out, &error))
        molt_reply(job->call, finish_object(&out));
    else
        molt_fail(job->call, error);
}

/* What `molt fleet` calls is answered from a thread of its own. */
static void answer_on_thread(molt_call *call, answerer *answer)
{
    struct fleet_call *job = NEW(struct fleet_call);
    *job = (struct fleet_call){call, answer};
    AUTO_FREE char *error = NULL;
    if (!thread_start(run_job, job, &error)) {
        molt_fail(call, error);
        free(job);
    }
}

static struct publisher *publisher_of(const char *app)
{
    size_t index = strings_find(&settings.publish, app);
    return index < settings.publish.count ? publishers[index] : NULL;
}

static struct publisher *meant_publisher(const json_t *params, char **error)
{
    const char *app = string_member(params, "app");
    if (!app)
        set_error(error, "\"app\" must be a string");
    else if (!publisher_of(app))
        set_error(error, "this is not the master of %s: it is not in `publish`", app);
    return app ? publisher_of(app) : NULL;
}

static void add_app_status(struct buffer *out, const struct keyspace_view *view, const char *app)
{
    const struct publisher *publisher = publisher_of(app);
    open_object(out, NULL);
    add_rollout_status(out, view, app);
    mirror_lock();
    add_text_member(out, "unpublished", publisher ? publisher->last_error : NULL);
    mirror_unlock();
    close_object(out);
}

static bool answer_status(const json_t *params, struct buffer *out, char **error)
{
    AUTO_VIEW struct keyspace_view view = {0};
    if (!view_read(&view, "", error))
        return false;
    const char *only = string_member(params, "app");
    AUTO_STRINGS struct strings apps = list_apps(&view);
    EACH_STRING (app, &settings.publish)
        strings_add_once(&apps, app);
    if (only && !strings_contain(&apps, only))
        return FAIL(error, "the fleet has no app \"%s\"", only);
    open_array(out, "apps");
    EACH_STRING (app, &apps)
        if (!only || same_string(app, only))
            add_app_status(out, &view, app);
    close_array(out);
    return true;
}

static bool answer_publish(const json_t *params, struct buffer *out, char **error)
{
    struct publisher *publisher = meant_publisher(params, error);
    int64_t announced = publisher ? publish_now(publisher, error) : 0;
    add_number_member(out, "release", announced);
    return announced != 0;
}

static bool answer_rollback(const json_t *params, struct buffer *out, char **error)
{
    struct publisher *publisher = meant_publisher(params, error);
    int64_t number = integer_member(params, "release");
    if (json_object_get(params, "release") && number < 1)
        return FAIL(error, "\"release\" must be a release's number");
    int64_t announced = publisher ? roll_back(publisher, number, error) : 0;
    add_number_member(out, "release", announced);
    return announced != 0;
}

/* Waits for something to say. In the end, that may be why etcd cannot be seen. */
static bool await_progress(struct rollout_progress *progress, const char *app, json_int_t number,
                           char **error)
{
    for (millis end = monotonic_now() + LONGEST_WAIT;;) {
        millis left = is_stopping() ? 0 : end - monotonic_now();
        const struct keyspace_view *view = mirror_lock();
        bool announced = describe_progress(progress, view, app, number);
        if (left <= 0 && view->last_error && !progress->ending && !progress->lines.count)
            strings_add(&progress->lines, view->last_error);
        mirror_unlock();
        if (progress->ending || progress->lines.count)
            return true;
        if (left <= 0)
            return announced || is_stopping() ||
                   FAIL(error, "etcd does not have release %lld of %s; publish again", number, app);
        await_wake(left);
    }
}

static bool answer_progress(const json_t *params, struct buffer *out, char **error)
{
    const struct publisher *publisher = meant_publisher(params, error);
    struct rollout_progress progress = {.after = integer_member(params, "after")};
    if (!publisher ||
        !await_progress(&progress, publisher->app, integer_member(params, "release"), error))
        return false;
    add_number_member(out, "after", progress.after);
    add_texts_member(out, "lines", &progress.lines);
    add_text_member(out, "outcome", progress.ending);
    add_flag_member(out, "succeeded", progress.succeeded);
    strings_free(&progress.lines);
    free(progress.ending);
    return true;
}

static void method_status(molt_call *call)
{
    answer_on_thread(call, answer_status);
}

static void method_publish(molt_call *call)
{
    answer_on_thread(call, answer_publish);
}

static void method_rollback(molt_call *call)
{
    answer_on_thread(call, answer_rollback);
}

static void method_progress(molt_call *call)
{
    answer_on_thread(call, answer_progress);
}

MOLT_MODULE(.version = MOLT_VERSION, .load = load, .start = start, .stop = stop, .event = event,
            .methods = MOLT_METHODS({"status", method_status}, {"publish", method_publish},
                                    {"rollback", method_rollback}, {"progress", method_progress}));
