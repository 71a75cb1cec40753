#include "plugins/fleet/methods.h"

#include "plugins/fleet/net/threads.h"
#include "plugins/fleet/settings.h"
#include "plugins/fleet/survey.h"

/* So that a call whose caller has left does not stay. */
#define LONGEST_WAIT (20 * SECOND)

struct publisher **publishers;

typedef json_t *answerer(const json_t *params, char **error);

struct job {
    molt_call *call;
    answerer *answer;
};

static void run_job(void *context)
{
    AUTO_FREE struct job *job = context;
    AUTO_JSON json_t *params = json_loads(molt_params(job->call), 0, NULL);
    AUTO_FREE char *error = NULL;
    AUTO_JSON json_t *result = job->answer(params, &error);
    AUTO_FREE char *text = result ? json_line(result) : NULL;
    if (text)
        molt_reply(job->call, text);
    else
        molt_fail(job->call, error);
}

static void answer_aside(molt_call *call, answerer *answer)
{
    struct job *job = NEW(struct job);
    *job = (struct job){call, answer};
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

static json_t *app_status(const struct view *view, const char *app)
{
    json_t *status = survey_status(view, app);
    const struct publisher *publisher = publisher_of(app);
    mirror_lock();
    json_object_set_new(status, "unpublished", json_text(publisher ? publisher->trouble : NULL));
    mirror_unlock();
    return status;
}

static json_t *answer_status(const json_t *params, char **error)
{
    AUTO_VIEW struct view view = {0};
    if (!view_read(&view, "", error))
        return NULL;
    const char *only = string_member(params, "app");
    AUTO_STRINGS struct strings apps = survey_apps(&view);
    EACH_STRING (app, &settings.publish)
        if (!strings_contain(&apps, app))
            strings_add(&apps, app);
    if (only && !strings_contain(&apps, only)) {
        set_error(error, "the fleet has no app \"%s\"", only);
        return NULL;
    }
    json_t *statuses = json_array();
    EACH_STRING (app, &apps)
        if (!only || same_string(app, only))
            json_array_append_new(statuses, app_status(&view, app));
    return json_pack("{so}", "apps", statuses);
}

static json_t *announced(int64_t number)
{
    return number ? json_pack("{sI}", "release", (json_int_t)number) : NULL;
}

static json_t *answer_publish(const json_t *params, char **error)
{
    struct publisher *publisher = meant_publisher(params, error);
    return announced(publisher ? publish_now(publisher, error) : 0);
}

static json_t *answer_rollback(const json_t *params, char **error)
{
    struct publisher *publisher = meant_publisher(params, error);
    int64_t number = integer_member(params, "release");
    if (json_object_get(params, "release") && number < 1) {
        set_error(error, "\"release\" must be a release's number");
        return NULL;
    }
    return announced(publisher ? roll_back(publisher, number, error) : 0);
}

static json_t *no_news(const char *app, json_int_t number, json_int_t after, char **error)
{
    AUTO_ROLLOUT struct rollout rollout = {0};
    const struct view *view = mirror_lock();
    rollout_in_view(&rollout, view, app);
    AUTO_JSON json_t *lines = json_pack("[o*]", view->trouble ? json_text(view->trouble) : NULL);
    mirror_unlock();
    if (json_array_size(lines) || is_stopping() || rollout.announcement.release.number >= number)
        return json_pack("{sIsOsnsb}", "after", after, "lines", lines, "outcome", "succeeded",
                         false);
    set_error(error, "etcd does not have release %lld of %s; publish again", number, app);
    return NULL;
}

static json_t *answer_progress(const json_t *params, char **error)
{
    const struct publisher *publisher = meant_publisher(params, error);
    if (!publisher)
        return NULL;
    json_int_t number = integer_member(params, "release"), after = integer_member(params, "after");
    millis end = monotonic_now() + LONGEST_WAIT;
    for (millis left = LONGEST_WAIT; left > 0 && !is_stopping(); left = end - monotonic_now()) {
        json_t *progress = survey_progress(mirror_lock(), publisher->app, number, after);
        mirror_unlock();
        if (progress)
            return progress;
        await_ring(left);
    }
    return no_news(publisher->app, number, after, error);
}

void method_status(molt_call *call)
{
    answer_aside(call, answer_status);
}

void method_publish(molt_call *call)
{
    answer_aside(call, answer_publish);
}

void method_rollback(molt_call *call)
{
    answer_aside(call, answer_rollback);
}

void method_progress(molt_call *call)
{
    answer_aside(call, answer_progress);
}
