/* The verbs that read a config: run, check, exec and import. */
#include <ctype.h>

#include "fs/install.h"
#include "supervisor/cli/cli.h"
#include "supervisor/config/config.h"
#include "supervisor/import/import.h"
#include "supervisor/keeper/protocol.h"

enum {
    LONGEST_NAME = 48,
    LONGEST_FOREIGN_FILE = 1 << 20,
};

static const char *module_suffix(const char *name)
{
    for (const char *at = name; (at = strstr(at, ".so")); at++)
        if (!at[3] || (at[3] == '.' && isdigit((unsigned char)at[4])))
            return at;
    return NULL;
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
    uint64_t number;
    if (flag->repeats) {
        if (!json_object_get(app, flag->name))
            json_object_set_new(app, flag->name, json_array());
        json_array_append_new(json_object_get(app, flag->name), json_bytes(value));
    } else if (same_string(flag->value, "N") && parse_unsigned(value, 10, INT64_MAX, &number)) {
        json_object_set_new(app, flag->name, json_integer((json_int_t)number));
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

static char *config_path(const char *given, const char *home)
{
    AUTO_FREE char *path = path_from(home, given ? given : ".");
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
        return take_pointer(&path);
    AUTO_FREE char *inside = path_from(path, "molt.conf");
    if (access(inside, F_OK) == 0 || errno != ENOENT)
        return take_pointer(&inside);
    AUTO_FREE char *procfile = path_from(path, "Procfile");
    quit(EXIT_USAGE, "there is no molt.conf in %s\n%s", path,
         access(procfile, F_OK) == 0 ? "To use the Procfile there, name it after the verb."
                                     : "Name a config file, a module, or -- and a command.");
}

/* What the verb was asked to read, in the form that config_load takes. */
static json_t *run_target(const struct arguments *arguments)
{
    const char *given = operand(arguments, 0);
    AUTO_FREE char *home = getcwd(NULL, 0);
    bool has_command = arguments->verb->tail == TAIL_COMMAND && arguments->tail.count;
    bool is_file = arguments->verb->tail != TAIL_ARGUMENTS &&
                   (given ? !module_suffix(path_name(given)) : !has_command);
    if (!home && !(is_file && given && given[0] == '/'))
        quit(EXIT_USAGE, "cannot find the working directory: %m");
    if (given && has_command)
        quit(EXIT_USAGE, "give either %s or a command, not both", given);
    bool dev = has_flag(arguments, "dev");
    AUTO_JSON json_t *app = keys_from_flags(arguments);
    if (!is_file) {
        add_program(app, arguments, home);
        return json_pack("{sOsosb}", "app", app, "home", json_bytes(home), "dev", dev);
    }
    if (json_object_size(app))
        quit(EXIT_USAGE, "--%s describes a module or a command; with a config file, set it there",
             json_object_iter_key(json_object_iter(app)));
    AUTO_FREE char *path = config_path(given, home);
    return json_pack("{sosb}", "file", json_bytes(path), "dev", dev);
}

/* The resolved folder of the project; NULL if it is gone. */
static char *target_folder(const json_t *target)
{
    AUTO_FREE char *file = json_bytes_value(json_object_get(target, "file"));
    AUTO_FREE char *folder =
        file ? path_directory(file) : json_bytes_value(json_object_get(target, "home"));
    return realpath(folder, NULL);
}

/* What to add to the error about a file that was never meant as a config. */
static const char *advice_on(const json_t *target)
{
    static const char *const scripts[] = {".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".sh"};
    AUTO_FREE char *file = json_bytes_value(json_object_get(target, "file"));
    AUTO_BUFFER struct buffer content = {0};
    if (!file || !read_file(AT_FDCWD, file, LONGEST_FOREIGN_FILE, &content) || !content.length)
        return "";
    if (strstr(content.bytes, "[program:") || strstr(content.bytes, "[supervisord]"))
        return "\nThis looks like a supervisord file, which `molt import` converts.";
    bool is_program = after_prefix(content.bytes, "#!") || after_prefix(content.bytes, "\177ELF");
    for (size_t i = 0; i < COUNT(scripts); i++)
        is_program |= has_suffix(file, scripts[i]);
    return is_program ? "\nIt was read as a config. A program goes after --, as in "
                        "`molt run -- node server.js`."
                      : "";
}

/* Returns how many apps it has. */
static size_t check_config(const json_t *target)
{
    AUTO_FREE char *error = NULL;
    struct config *config = config_load(target, &error);
    if (!config)
        quit(EXIT_USAGE, "%s%s", error, advice_on(target));
    size_t count = config->app_count;
    config_free(config);
    return count;
}

int verb_check(const struct arguments *arguments)
{
    AUTO_JSON json_t *target = run_target(arguments);
    size_t count = check_config(target);
    AUTO_FREE char *file = json_bytes_value(json_object_get(target, "file"));
    say("%s is valid: %zu app%s", file ? file : operand(arguments, 0), count,
        count == 1 ? "" : "s");
    return EXIT_DONE;
}

static void tell_how_to_reach(const char *folder, const char *state_directory)
{
    AUTO_PROJECT struct project here = find_project();
    if (!same_string(here.folder, folder) && !same_string(state_directory, SYSTEM_STATE_DIRECTORY))
        complain("other verbs reach this supervisor from %s, or with --state-dir %s", folder,
                 state_directory);
}

static _Noreturn void become_keeper(int lock, char *state_directory, json_t *target, bool quiet)
{
    AUTO_BUFFER struct buffer options = new_object();
    add_json_member(&options, "origin", target);
    add_flag_member(&options, "quiet", quiet);
    close_object(&options);
    AUTO_FREE char *keeper = installed_program("molt-keeper");
    AUTO_FREE char *supervisor = installed_program("molt-supervisor");
    char name[] = "molt-keeper";
    if (setenv("MOLT_OPTIONS", options.bytes, 1) == 0 && dup2(lock, KEEPER_LOCK_FD) >= 0 &&
        fcntl(KEEPER_LOCK_FD, F_SETFD, 0) == 0) {
        closefrom(KEEPER_LOCK_FD + 1);
        execv(keeper, (char *[]){name, supervisor, state_directory, NULL});
    }
    quit(EXIT_FAILED, "cannot run %s: %m", keeper);
}

int verb_run(const struct arguments *arguments)
{
    AUTO_JSON json_t *target = run_target(arguments);
    check_config(target);
    AUTO_FREE char *folder = target_folder(target);
    const char *named = named_state_directory(arguments);
    AUTO_FREE char *directory =
        named || !folder ? copy_string(named) : derived_state_directory(folder);
    if (!directory)
        quit(EXIT_FAILED, "there is no default place for state; give --state-dir");
    AUTO_FREE char *resolved = NULL;
    int lock = claim_state_directory(directory, &resolved);
    if (!named)
        tell_how_to_reach(folder, directory);
    become_keeper(lock, resolved, target, has_flag(arguments, "quiet"));
}

int verb_exec(const struct arguments *arguments)
{
    AUTO_JSON json_t *target = run_target(arguments);
    AUTO_STRINGS struct strings command = {0};
    strings_push(&command, installed_program("molt-exec"));
    strings_push(&command, json_line(target));
    EACH_STRING (word, &arguments->tail)
        strings_add(&command, word);
    execv(command.items[0], command.items);
    quit(EXIT_FAILED, "cannot run %s: %m", command.items[0]);
}

int verb_import(const struct arguments *arguments)
{
    const char *given = operand(arguments, 0);
    AUTO_FREE char *here = *given == '/' ? copy_string("/") : getcwd(NULL, 0);
    if (!here)
        quit(EXIT_FAILED, "cannot find the working directory: %m");
    AUTO_FREE char *path = path_from(here, given);
    AUTO_FREE char *error = NULL;
    AUTO_JSON json_t *notes = json_object();
    AUTO_FREE char *config = import_file(path, notes, &error);
    if (!config)
        quit(EXIT_USAGE, "%s", error);
    if (!write_all(STDOUT_FILENO, config, strlen(config)))
        quit(EXIT_FAILED, "cannot write the config: %m");
    const char *line;
    const json_t *unused;
    json_object_foreach (notes, line, unused)
        complain("%s", line);
    return EXIT_DONE;
}
