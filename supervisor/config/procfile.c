#include "supervisor/config/procfile.h"

#include "fs/file.h"
#include "supervisor/config/internal.h"
#include "supervisor/config/text_file.h"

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

/* `line` has no blanks around it. NULL if it describes no app. */
static json_t *parse_line(const char *line)
{
    size_t length = strspn(line, ALPHANUMERIC "_.-");
    const char *colon = line + length + strspn(line + length, " \t");
    if (!length || *colon != ':' || !colon[1])
        return NULL;
    return json_pack("{ss#so}", "name", line, (int)length, "command",
                     json_bytes(colon + 1 + strspn(colon + 1, " \t")));
}

static bool read_apps(const char *path, json_t *apps, json_t *lines, char **error)
{
    AUTO_FREE char *text = read_text_file(path, path, error);
    char *rest = text;
    for (int number = 1; rest; number++) {
        char *line = trim_blanks(strsep(&rest, "\n"));
        if (!*line || *line == '#')
            continue;
        json_t *app = parse_line(line);
        if (!app)
            return FAIL(error, "%s:%d: expected \"name: command\", but found: %.60s", path, number,
                        line);
        json_array_append_new(apps, app);
        json_array_append_new(lines, json_integer(number));
    }
    return text && (json_array_size(apps) || FAIL(error, "%s has no \"name: command\" line", path));
}

static bool find_first_port(const char *env_file, long *port, char **error)
{
    AUTO_STRINGS struct strings variables = {0};
    if (env_file && !dotenv_read(env_file, &variables, error))
        return false;
    const char *text = getenv("PORT"), *given_in = "the environment";
    EACH_STRING (variable, &variables) {
        if (after_prefix(variable, "PORT=")) {
            text = after_prefix(variable, "PORT=");
            given_in = env_file;
        }
    }
    *port = FIRST_PORT;
    if (!text || !*text)
        return true;
    char *end;
    *port = strtol(text, &end, 10);
    return (!*end && *port >= 1 && *port <= UINT16_MAX) ||
           FAIL(error, "PORT in %s is not a number from 1 to 65535", given_in);
}

json_t *procfile_read(const char *path, json_t *lines, char **error)
{
    AUTO_JSON json_t *apps = json_array();
    AUTO_FREE char *home = path_directory(path);
    AUTO_FREE char *beside = path_from(home, ".env");
    /* A directory of that name is someone's Python environment. */
    struct stat status;
    const char *env_file = stat(beside, &status) == 0 && !S_ISDIR(status.st_mode) ? beside : NULL;
    long port;
    if (!read_apps(path, apps, lines, error) || !find_first_port(env_file, &port, error))
        return NULL;
    bool has_release = false;
    for (size_t i = 0; i < json_array_size(apps); i++)
        has_release |= same_string(string_member(json_array_get(apps, i), "name"), release);
    for (size_t i = 0; i < json_array_size(apps); i++, port += PORT_STEP) {
        json_t *app = json_array_get(apps, i);
        const char *name = string_member(app, "name");
        json_object_set_new(app, "workdir", json_bytes(home));
        if (env_file)
            json_object_set_new(app, "env_file", json_bytes(env_file));
        json_object_set_new(
            app, "env",
            json_pack("[oo]", json_sprintf("PORT=%ld", port), json_sprintf("PS=%s.1", name)));
        if (same_string(name, release))
            json_object_set_new(app, "restart", json_string("never"));
        else if (has_release)
            json_object_set_new(app, "after", json_pack("[s]", release));
    }
    return take_pointer(&apps);
}
