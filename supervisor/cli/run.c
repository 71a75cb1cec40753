/* `molt run`, `molt check` and `molt exec`. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "fs/file.h"
#include "fs/install.h"
#include "supervisor/cli/origin.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/project.h"
#include "supervisor/cli/state_directory.h"
#include "supervisor/cli/verbs.h"
#include "supervisor/config/config.h"
#include "supervisor/keeper/protocol.h"

enum {
    LONGEST_FOREIGN_FILE = 1 << 20
};

/* What to add to the error about a file that was never meant as a config. */
static const char *advice_on(const json_t *origin)
{
    static const char *const scripts[] = {".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".sh"};
    AUTO_FREE char *file = json_bytes_value(json_object_get(origin, "file"));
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

/* NULL after a complaint. */
static json_t *checked_origin(const struct arguments *arguments, size_t *app_count)
{
    AUTO_FREE char *error = NULL;
    AUTO_JSON json_t *origin = make_origin(arguments, &error);
    struct config *config = origin ? config_load(origin, &error) : NULL;
    if (!config) {
        complain(EXIT_USAGE, "%s%s", error, advice_on(origin));
        return NULL;
    }
    *app_count = config->app_count;
    config_free(config);
    return take_pointer(&origin);
}

int verb_check(const struct arguments *arguments)
{
    size_t count;
    AUTO_JSON json_t *origin = checked_origin(arguments, &count);
    if (!origin)
        return EXIT_USAGE;
    AUTO_FREE char *file = json_bytes_value(json_object_get(origin, "file"));
    say("%s is valid: %zu app%s", file ? file : operand(arguments, 0), count,
        count == 1 ? "" : "s");
    return EXIT_DONE;
}

static char *choose_state_directory(const struct arguments *arguments, const char *folder)
{
    const char *named = named_state_directory(arguments);
    return named ? copy_string(named) : folder ? derived_state_directory(folder) : NULL;
}

static void tell_how_to_reach(const char *folder, const char *state_directory)
{
    AUTO_PROJECT struct project here = find_project();
    if (!same_string(here.folder, folder) && !same_string(state_directory, SYSTEM_STATE_DIRECTORY))
        complain(EXIT_DONE, "other verbs reach this supervisor from %s, or with --state-dir %s",
                 folder, state_directory);
}

/* Returns only if it fails. */
static int become_keeper(int lock, char *state_directory, json_t *origin, bool quiet)
{
    AUTO_JSON json_t *options = json_pack("{sOsb}", "origin", origin, "quiet", quiet);
    AUTO_FREE char *line = json_line(options);
    AUTO_FREE char *keeper = installed_program("molt-keeper");
    AUTO_FREE char *supervisor = installed_program("molt-supervisor");
    char name[] = "molt-keeper";
    if (setenv("MOLT_OPTIONS", line, 1) == 0 && dup2(lock, KEEPER_LOCK_FD) >= 0 &&
        fcntl(KEEPER_LOCK_FD, F_SETFD, 0) == 0) {
        closefrom(KEEPER_LOCK_FD + 1);
        execv(keeper, (char *[]){name, supervisor, state_directory, NULL});
    }
    return complain(EXIT_FAILED, "cannot run %s: %s", keeper, strerror(errno));
}

int verb_run(const struct arguments *arguments)
{
    size_t count;
    AUTO_JSON json_t *origin = checked_origin(arguments, &count);
    if (!origin)
        return EXIT_USAGE;
    AUTO_FREE char *folder = origin_folder(origin);
    AUTO_FREE char *directory = choose_state_directory(arguments, folder);
    if (!directory)
        return complain(EXIT_FAILED, "there is no default place for state; give --state-dir");

    AUTO_FREE char *error = NULL;
    AUTO_FREE char *resolved = NULL;
    int lock = claim_state_directory(directory, &resolved, &error);
    if (lock < 0)
        return complain(EXIT_FAILED, "%s", error);
    if (!named_state_directory(arguments))
        tell_how_to_reach(folder, directory);
    return become_keeper(lock, resolved, origin, has_flag(arguments, "quiet"));
}

int verb_exec(const struct arguments *arguments)
{
    AUTO_FREE char *error = NULL;
    AUTO_JSON json_t *origin = make_origin(arguments, &error);
    if (!origin)
        return complain(EXIT_USAGE, "%s", error);
    AUTO_STRINGS struct strings command = {0};
    strings_push(&command, installed_program("molt-exec"));
    strings_push(&command, json_line(origin));
    EACH_STRING (word, &arguments->tail)
        strings_add(&command, word);
    execv(command.items[0], command.items);
    return complain(EXIT_FAILED, "cannot run %s: %s", command.items[0], strerror(errno));
}
