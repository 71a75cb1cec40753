/* The molt that runs this module, and the fleet's own files there. */
#include "plugins/fleet/fleet.h"

molt_domain *fleet_domain;

/* `flag` names one more parameter, or is NULL. */
static int ask(const char *method, const char *app, const char *flag, bool value, json_t **result,
               char **error)
{
    AUTO_BUFFER struct buffer params = new_object();
    add_optional_text_member(&params, "app", app);
    if (flag)
        add_flag_member(&params, flag, value);
    AUTO_FREE char *answer = NULL;
    int code = molt_control(fleet_domain, method, finish_object(&params), &answer);
    if (code && error)
        set_error(error, "%s", answer);
    if (!code && result)
        *result = json_loads(answer, JSON_DECODE_ANY, NULL);
    return code;
}

int local_ask(const char *method, const char *app, json_t **result, char **error)
{
    return ask(method, app, NULL, false, result, error);
}

json_t *local_status(const char *app, char **error)
{
    AUTO_JSON json_t *whole = NULL;
    ask("status", app, "usage", false, &whole, error);
    return json_incref(json_array_get(json_object_get(whole, "apps"), 0));
}

bool status_says(const json_t *status, const char *member, const char *text)
{
    return same_string(string_member(status, member), text);
}

bool is_stopped(const json_t *status)
{
    return status_says(status, "state", "stopped") || status_says(status, "state", "stopping");
}

bool is_on_hold(const json_t *status, char **why)
{
    if (!integer_member(status, "holds"))
        return false;
    set_error(why, "deploys are held, as by `molt hold`");
    return true;
}

json_t *last_rejection(const char *app)
{
    AUTO_JSON json_t *history = NULL;
    if (local_ask("history", app, &history, NULL))
        return NULL;
    for (size_t i = json_array_size(history); i--;) {
        json_t *event = json_array_get(history, i);
        if (status_says(event, "event", "rejected") || status_says(event, "event", "failed"))
            return json_incref(event);
    }
    return json_null();
}

int local_release(const char *app, bool deploy, json_t **status, char **error)
{
    return ask("release", app, "deploy", deploy, status, error);
}

void local_drop_hold(const char *app)
{
    local_release(app, false, NULL, NULL);
}

bool local_hold(const char *app, char **error)
{
    local_drop_hold(app);
    return local_ask("hold", app, NULL, error) == 0;
}

int local_paths(const char *app, struct app_paths *paths, char **error)
{
    AUTO_JSON json_t *answer = NULL;
    int code = local_ask("paths", app, &answer, error);
    if (code)
        return code;
    *paths = (struct app_paths){.source = copy_string(string_member(answer, "source")),
                                .snapshots = copy_string(string_member(answer, "snapshots")),
                                .lone = flag_member(answer, "lone"),
                                .left_out = json_to_strings(json_object_get(answer, "left_out"))};
    strings_add(&paths->left_out, HOLD_FILE);
    if (paths->source && paths->snapshots)
        return 0;
    set_error(error, "%s needs a source of its own, and `shadow_copy`", app);
    return MOLT_INVALID;
}

void paths_free(struct app_paths *paths)
{
    free(paths->source);
    free(paths->snapshots);
    strings_free(&paths->left_out);
}

int open_snapshot(const struct app_paths *paths, const char *snapshot)
{
    AUTO_FREE char *path = path_from(paths->snapshots, snapshot);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

char *own_path(const char *name, ...)
{
    AUTO_FREE char *relative = FORMAT_REST(name);
    return path_from(molt_data_path(fleet_domain), relative);
}

json_t *notes_load(const char *app, const char *topic, char **error)
{
    AUTO_FREE char *directory = own_path("apps/%s", app);
    AUTO_FREE char *path = format("%s/%s.json", directory, topic);
    AUTO_BUFFER struct buffer content = {0};
    if (!make_directories(directory, 0700) || !read_file(AT_FDCWD, path, 1 << 20, &content)) {
        if (errno == ENOENT)
            return json_object();
        set_error(error, "cannot read %s: %m", path);
        return NULL;
    }
    json_t *notes = json_loadb(content.bytes, content.length, 0, NULL);
    if (!notes)
        set_error(error, "%s is damaged; remove it to start afresh", path);
    return notes;
}

bool write_own_file(const char *path, const void *bytes, size_t length, bool durable, char **error)
{
    return replace_file(path, bytes, length, durable) || FAIL(error, "cannot write %s: %m", path);
}

bool notes_save(const char *app, const char *topic, const char *notes, char **error)
{
    AUTO_FREE char *path = own_path("apps/%s/%s.json", app, topic);
    return write_own_file(path, notes, strlen(notes), true, error);
}
