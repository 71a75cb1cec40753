#include "supervisor/cli/origin.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/file.h"

enum {
    LONGEST_NAME = 48
};

static const char *module_suffix(const char *name)
{
    for (const char *at = name; (at = strstr(at, ".so")); at++)
        if (!at[3] || (at[3] == '.' && isdigit((unsigned char)at[4])))
            return at;
    return NULL;
}

static bool names_module(const char *path)
{
    return module_suffix(path_name(path)) != NULL;
}

static char *name_after(const char *path)
{
    const char *start = path_name(path);
    while (*start && !isalnum((unsigned char)*start))
        start++;
    const char *end = module_suffix(start);
    size_t length = strnlen(start, end ? (size_t)(end - start) : LONGEST_NAME);
    if (!length)
        return format("app");
    char *name = copy_bytes(start, length < LONGEST_NAME ? length : LONGEST_NAME);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._", *at))
            *at = '-';
    return name;
}

static void add_key(json_t *app, const struct flag *flag, const char *value)
{
    long long number;
    if (flag->repeats) {
        if (!json_object_get(app, flag->name))
            json_object_set_new(app, flag->name, json_array());
        json_array_append_new(json_object_get(app, flag->name), json_bytes(value));
    } else if (same_string(flag->value, "N") && parse_number(value, &number)) {
        json_object_set_new(app, flag->name, json_integer(number));
    } else {
        json_object_set_new(app, flag->name, json_bytes(value));
    }
}

static json_t *keys_from_flags(const struct arguments *arguments)
{
    json_t *app = json_object();
    for (const struct flag *const *flag = arguments->verb->flags; flag && *flag; flag++)
        for (size_t i = 0; i < arguments->flags.count; i++)
            if ((*flag)->value && same_string(arguments->flags.items[i], (*flag)->name))
                add_key(app, *flag, arguments->values.items[i]);
    return app;
}

static void add_program(json_t *app, const struct arguments *arguments, const char *home)
{
    const char *module = operand(arguments, 0);
    if (module) {
        /* A path that the shell completed starts here, even where there is a source. */
        AUTO_FREE char *path =
            access(module, F_OK) == 0 ? path_from(home, module) : copy_string(module);
        json_object_set_new(app, "module", json_bytes(path));
    } else {
        json_object_set_new(app, "command", json_from_strings(&arguments->tail));
    }
    if (!json_object_get(app, "name")) {
        AUTO_FREE char *name = name_after(module ? module : arguments->tail.items[0]);
        json_object_set_new(app, "name", json_string(name));
    }
}

static char *config_path(const char *given, const char *home, char **error)
{
    AUTO_FREE char *path = path_from(home, given ? given : ".");
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
        return take_pointer(&path);
    AUTO_FREE char *inside = path_from(path, "molt.conf");
    if (access(inside, F_OK) == 0 || errno != ENOENT)
        return take_pointer(&inside);
    AUTO_FREE char *procfile = path_from(path, "Procfile");
    set_error(error, "there is no molt.conf in %s\n%s", path,
              access(procfile, F_OK) == 0 ? "To use the Procfile there, name it after the verb."
                                          : "Name a config file, a module, or -- and a command.");
    return NULL;
}

json_t *make_origin(const struct arguments *arguments, char **error)
{
    const char *given = operand(arguments, 0);
    AUTO_FREE char *home = getcwd(NULL, 0);
    bool has_command = arguments->verb->tail == TAIL_COMMAND && arguments->tail.count;
    bool is_file =
        arguments->verb->tail != TAIL_ARGUMENTS && (given ? !names_module(given) : !has_command);
    if (!home && !(is_file && given && given[0] == '/')) {
        set_error(error, "cannot find the working directory: %s", strerror(errno));
        return NULL;
    }
    if (given && has_command) {
        set_error(error, "give either %s or a command, not both", given);
        return NULL;
    }
    bool dev = has_flag(arguments, "dev");
    AUTO_JSON json_t *app = keys_from_flags(arguments);
    if (!is_file) {
        add_program(app, arguments, home);
        return json_pack("{sOsosb}", "app", app, "home", json_bytes(home), "dev", dev);
    }
    if (json_object_size(app)) {
        set_error(error, "--%s describes a module or a command; with a config file, set it there",
                  json_object_iter_key(json_object_iter(app)));
        return NULL;
    }
    AUTO_FREE char *path = config_path(given, home, error);
    return path ? json_pack("{sosb}", "file", json_bytes(path), "dev", dev) : NULL;
}

char *origin_folder(const json_t *origin)
{
    AUTO_FREE char *file = json_bytes_value(json_object_get(origin, "file"));
    AUTO_FREE char *folder =
        file ? path_directory(file) : json_bytes_value(json_object_get(origin, "home"));
    return realpath(folder, NULL);
}
