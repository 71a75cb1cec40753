/* One process of a [program:x] section as an app. */
#include <fnmatch.h>
#include <signal.h>

#include "fs/file.h"
#include "supervisor/config/config.h"
#include "supervisor/config/shell.h"
#include "supervisor/import/internal.h"

enum {
    MOST = 1000000000,
    MOST_BACKUPS = 10000,
    MOLT_START_TIMEOUT = 60,
};

/* As one string where that reads back as the same words, and as a list otherwise. */
static json_t *readable_command(const struct strings *words)
{
    AUTO_FREE char *joined = strings_join(words, " ");
    AUTO_FREE char *reason = NULL;
    AUTO_STRINGS struct strings again = {0};
    bool same = shell_arguments(joined, &again, &reason) && strings_equal(words, &again);
    return same ? json_bytes(joined) : json_from_strings(words);
}

static void convert_command(const struct ini_scope *scope, const char *workdir, json_t *app)
{
    AUTO_FREE char *text = scope_text(scope, "command");
    AUTO_FREE char *reason = copy_string("the program has none");
    AUTO_STRINGS struct strings words = {0};
    if (!text || !split_command(text, &words, &reason) || !*words.items[0]) {
        scope_fail(scope, "command", "%s", reason);
        return;
    }
    if (words.items[0][0] != '/' && strchr(words.items[0], '/')) {
        AUTO_FREE char *start = workdir ? copy_string(workdir) : scope_start(scope);
        AUTO_FREE char *relative = words.items[0];
        words.items[0] = path_from(start, relative);
        if (!workdir)
            scope_note(scope, "command", "a relative path is taken to start at %s", start);
    }
    json_object_set_new(app, "command", readable_command(&words));
}

static void convert_environment(const struct ini_scope *scope, json_t *app)
{
    static const char *const identity[][2] = {
        {"SUPERVISOR_PROCESS_NAME", "process_name"},
        {"SUPERVISOR_GROUP_NAME", "group_name"},
    };
    AUTO_FREE char *command = scope_text(scope, "command");
    AUTO_JSON json_t *variables = json_object();
    for (size_t i = 0; command && i < COUNT(identity); i++)
        if (strstr(command, identity[i][0]))
            json_object_set(variables, identity[i][0],
                            json_object_get(scope->names, identity[i][1]));
    json_object_update(variables, scope->shared);
    json_object_update(variables, scope->own);

    AUTO_STRINGS struct strings list = {0};
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        strings_push(&list, format("%s=%s", name, json_string_value(value)));
    if (list.count)
        json_object_set_new(app, "env", json_from_strings(&list));
}

/* Takes `own` over. */
static void set_or_inherit(json_t *app, const char *key, json_t *own, const json_t *inherited)
{
    json_t *value = own && !json_is_null(own) ? own : json_incref(json_object_get(inherited, key));
    if (value)
        json_object_set_new(app, key, value);
}

static const char *restart_policy(const struct ini_scope *scope)
{
    static const char *const unexpected[] = {"unexpected", NULL};
    AUTO_FREE char *codes = scope_text(scope, "exitcodes");
    if (scope_has(scope, "autorestart") && scope_choice(scope, "autorestart", unexpected) < 0)
        return scope_flag(scope, "autorestart", false) ? "always" : "never";
    if (codes && !same_string(codes, "0"))
        scope_note(scope, "exitcodes", "no counterpart: for molt, only status 0 is a success");
    return "on-failure";
}

/* supervisord counts an exit within `startsecs` as a failed start, tries `startretries` more
 * times, and then leaves the program FATAL. Its three waits of 1, 2 and 3 s become 0, 2 and 4. */
static void convert_restarts(const struct ini_scope *scope, json_t *app)
{
    const char *policy = restart_policy(scope);
    long seconds = scope_number(scope, "startsecs", 1, 0, MOST);
    long retries = scope_number(scope, "startretries", 3, 0, MOST);
    if (!scope_flag(scope, "autostart", true))
        json_object_set_new(app, "start", json_string("manual"));
    json_object_set_new(app, "restart", json_string(policy));
    if (seconds != 1)
        json_object_set_new(app, "ready", json_sprintf("%lds", seconds));
    if (seconds >= MOLT_START_TIMEOUT)
        json_object_set_new(app, "start_timeout",
                            json_sprintf("%lds", seconds + MOLT_START_TIMEOUT));
    if (!seconds)
        return;
    if (same_string(policy, "never")) {
        if (retries)
            scope_note(scope, "autorestart",
                       "molt does not retry a failed start of this program either");
        return;
    }
    /* A crash of a running program is molt's first failure in a row, and must not be its last. */
    if (!retries)
        scope_note(scope, "startretries", "molt retries a failed start once");
    json_object_set_new(app, "give_up", json_integer(retries ? retries + 1 : 2));
    json_object_set_new(app, "backoff",
                        json_pack("{ssso}", "min", "2s", "stable", json_sprintf("%lds", seconds)));
}

static void convert_stopping(const struct ini_scope *scope, json_t *app)
{
    AUTO_FREE char *name = scope_text(scope, "stopsignal");
    int signal = name ? signal_from_name(name) : SIGTERM;
    if (!signal)
        scope_fail(scope, "stopsignal", "\"%s\" is no signal", name);
    else if (signal != SIGTERM)
        json_object_set_new(app, "stop_signal",
                            json_string(sigabbrev_np(signal) ? sigabbrev_np(signal) : name));
    if (scope_has(scope, "stopwaitsecs"))
        json_object_set_new(app, "stop_timeout",
                            json_sprintf("%lds", scope_number(scope, "stopwaitsecs", 0, 0, MOST)));
    static const char *const groupwise[] = {"stopasgroup", "killasgroup"};
    for (size_t i = 0; i < COUNT(groupwise); i++)
        if (!scope_flag(scope, groupwise[i], true))
            scope_note(scope, groupwise[i], "molt always ends all that a program started");
}

static bool is_console(const char *path)
{
    static const char *const patterns[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/[12]",
                                           "/proc/*/fd/[12]"};
    for (size_t i = 0; path && i < COUNT(patterns); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}

static void set_member(const struct ini_scope *scope, const char *key, json_t *log,
                       const char *member, json_t *value)
{
    const json_t *earlier = json_object_get(log, member);
    if (!earlier)
        json_object_set(log, member, value);
    else if (!json_equal(earlier, value))
        scope_note(scope, key, "both streams share a log, which takes the value for stdout");
    json_decref(value);
}

static void convert_size(const struct ini_scope *scope, const char *key, bool console, json_t *log)
{
    AUTO_FREE char *size = scope_text(scope, key);
    uint64_t bytes;
    if (!size)
        return;
    if (!parse_size(size, &bytes))
        scope_fail(scope, key, "\"%s\" is not a size such as 50MB", size);
    else if (bytes)
        set_member(scope, key, log, "size", json_string(size));
    else if (!console)
        scope_note(scope, key, "molt always rotates a log; log.size and log.keep bound it");
}

static void convert_stream(const struct ini_scope *scope, const char *stream, json_t *log)
{
    AUTO_FREE char *file_key = format("%s_logfile", stream);
    AUTO_FREE char *size_key = format("%s_maxbytes", file_key);
    AUTO_FREE char *keep_key = format("%s_backups", file_key);
    AUTO_FREE char *file = scope_text(scope, file_key);
    if (file && !is_console(file) && strcasecmp(file, "AUTO") != 0)
        scope_note(scope, file_key,
                   "no counterpart: output goes to the app's log, which `molt logs` shows");
    convert_size(scope, size_key, is_console(file), log);
    if (scope_has(scope, keep_key))
        set_member(scope, keep_key, log, "keep",
                   json_integer(scope_number(scope, keep_key, 0, 0, MOST_BACKUPS)));
}

/* supervisord keeps a program's two streams wherever it is told. molt keeps one log for each app,
 * and shows it on its own output. */
static void convert_output(const struct ini_scope *scope, json_t *app)
{
    AUTO_JSON json_t *log = json_object();
    convert_stream(scope, "stdout", log);
    convert_stream(scope, "stderr", log);
    if (!scope_flag(scope, "redirect_stderr", true))
        scope_note(scope, "redirect_stderr", "molt keeps both streams in one log");
    if (json_object_size(log))
        json_object_set(app, "log", log);
}

void convert_process(const struct ini_scope *scope, const json_t *inherited, json_t *app)
{
    AUTO_FREE char *workdir = scope_directory(scope);
    AUTO_FREE char *user = scope_text(scope, "user");
    if (!workdir)
        workdir = json_bytes_value(json_object_get(inherited, "workdir"));
    convert_command(scope, workdir, app);
    set_or_inherit(app, "workdir", json_bytes(workdir), inherited);
    set_or_inherit(app, "user", json_bytes(user), inherited);
    set_or_inherit(app, "umask", scope_umask(scope), inherited);
    set_or_inherit(app, "limits", NULL, inherited);
    convert_environment(scope, app);
    convert_restarts(scope, app);
    convert_stopping(scope, app);
    convert_output(scope, app);
}
