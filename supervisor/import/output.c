/* supervisord keeps a program's two streams wherever it is told. molt keeps one log for each app,
 * and shows it on its own output. */
#include <fnmatch.h>
#include <strings.h>

#include "base/units.h"
#include "supervisor/import/program.h"

enum {
    MOST_BACKUPS = 10000
};

static bool is_console(const char *path)
{
    static const char *const patterns[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/[12]",
                                           "/proc/*/fd/[12]"};
    for (size_t i = 0; path && i < COUNT(patterns); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}

static void set_member(const struct scope *scope, const char *key, json_t *log, const char *member,
                       json_t *value)
{
    const json_t *earlier = json_object_get(log, member);
    if (!earlier)
        json_object_set(log, member, value);
    else if (!json_equal(earlier, value))
        scope_note(scope, key, "both streams share a log, which takes the value for stdout");
    json_decref(value);
}

static void convert_size(const struct scope *scope, const char *key, bool console, json_t *log)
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

static void convert_stream(const struct scope *scope, const char *stream, json_t *log)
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

void convert_output(const struct scope *scope, json_t *app)
{
    AUTO_JSON json_t *log = json_object();
    convert_stream(scope, "stdout", log);
    convert_stream(scope, "stderr", log);
    if (!scope_flag(scope, "redirect_stderr", true))
        scope_note(scope, "redirect_stderr", "molt keeps both streams in one log");
    if (json_object_size(log))
        json_object_set(app, "log", log);
}
