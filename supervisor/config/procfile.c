#include "supervisor/config/procfile.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "fs/file.h"
#include "supervisor/config/dotenv.h"
#include "supervisor/config/saved.h"

enum {
    FIRST_PORT = 5000,
    PORT_STEP = 100,
};

/* Heroku's name for what runs once before the rest, such as a migration. */
static const char release[] = "release";

bool names_procfile(const char *path)
{
    static const char word[] = "Procfile";
    const char *name = path_name(path);
    size_t length = strlen(name), short_length = strlen(word);
    return length >= short_length && !has_suffix(name, ".conf") &&
           (strncasecmp(name, word, short_length) == 0 ||
            strcasecmp(name + length - short_length, word) == 0);
}

/* `line` has no blanks around it. NULL if it is no entry. */
static json_t *parse_entry(const char *line)
{
    size_t length = 0;
    while (isalnum((unsigned char)line[length]) || (line[length] && strchr("_-.", line[length])))
        length++;
    const char *colon = line + length + strspn(line + length, " \t");
    if (!length || *colon != ':' || !colon[1])
        return NULL;
    return json_pack("{ss#so}", "name", line, (int)length, "command",
                     json_bytes(colon + 1 + strspn(colon + 1, " \t")));
}

static json_t *read_entries(const char *path, char **error)
{
    AUTO_FREE char *text = read_saved_text(path, path, error);
    AUTO_JSON json_t *entries = json_array();
    char *rest = text;
    for (int number = 1; rest; number++) {
        char *line = trim_blanks(strsep(&rest, "\n"));
        if (!*line || *line == '#')
            continue;
        json_t *app = parse_entry(line);
        if (!app) {
            set_error(error, "%s:%d: expected \"name: command\", but found: %.60s", path, number,
                      line);
            return NULL;
        }
        json_array_append_new(entries, json_pack("{siso}", "line", number, "app", app));
    }
    if (text && !json_array_size(entries))
        set_error(error, "%s has no \"name: command\" line", path);
    return json_array_size(entries) ? take_pointer(&entries) : NULL;
}

static bool find_first_port(const char *env_file, long *port, char **error)
{
    AUTO_STRINGS struct strings variables = {0};
    if (env_file && !dotenv_read(env_file, &variables, error))
        return false;
    const char *text = getenv("PORT"), *origin = "the environment";
    EACH_STRING (variable, &variables) {
        if (after_prefix(variable, "PORT=")) {
            text = after_prefix(variable, "PORT=");
            origin = env_file;
        }
    }
    *port = FIRST_PORT;
    if (!text || !*text)
        return true;
    char *end;
    *port = strtol(text, &end, 10);
    return (!*end && *port >= 1 && *port <= UINT16_MAX) ||
           FAIL(error, "PORT in %s is not a number from 1 to 65535", origin);
}

static json_t *app_at(const json_t *entries, size_t index)
{
    return json_object_get(json_array_get(entries, index), "app");
}

static void put_release_first(const json_t *entries)
{
    bool present = false;
    for (size_t i = 0; i < json_array_size(entries); i++)
        present |= same_string(string_member(app_at(entries, i), "name"), release);
    for (size_t i = 0; present && i < json_array_size(entries); i++) {
        json_t *app = app_at(entries, i);
        if (same_string(string_member(app, "name"), release))
            json_object_set_new(app, "restart", json_string("never"));
        else
            json_object_set_new(app, "after", json_pack("[s]", release));
    }
}

json_t *procfile_read(const char *path, char **error)
{
    AUTO_JSON json_t *entries = read_entries(path, error);
    AUTO_FREE char *home = path_directory(path);
    AUTO_FREE char *beside = path_from(home, ".env");
    /* A directory of that name is someone's Python environment. */
    struct stat status;
    const char *env_file = stat(beside, &status) == 0 && !S_ISDIR(status.st_mode) ? beside : NULL;
    long port;
    if (!entries || !find_first_port(env_file, &port, error))
        return NULL;
    for (size_t i = 0; i < json_array_size(entries); i++, port += PORT_STEP) {
        json_t *app = app_at(entries, i);
        json_object_set_new(app, "workdir", json_bytes(home));
        if (env_file)
            json_object_set_new(app, "env_file", json_bytes(env_file));
        json_object_set_new(app, "env",
                            json_pack("[oo]", json_sprintf("PORT=%ld", port),
                                      json_sprintf("PS=%s.1", string_member(app, "name"))));
    }
    put_release_first(entries);
    return take_pointer(&entries);
}
