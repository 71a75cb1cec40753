/* Which state directory is meant. */
#include <inttypes.h>
#include <pwd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "supervisor/cli/cli.h"

#define ROOT_STATES "/var/lib/molt"
#define SYSTEM_FOLDER "/etc/molt"

enum {
    LONGEST_LABEL = 32
};

const char *named_state_directory(const struct arguments *arguments)
{
    if (has_flag(arguments, "system"))
        return SYSTEM_STATE_DIRECTORY;
    const char *named = flag_value(arguments, "state-dir");
    if (!named)
        named = getenv("MOLT_STATE_DIR");
    return named && *named ? named : NULL;
}

/* The directory that holds this user's state directories. */
static char *own_states(void)
{
    if (geteuid() == 0)
        return copy_string(ROOT_STATES);
    const char *base = getenv("XDG_STATE_HOME");
    if (base && base[0] == '/')
        return path_from(base, "molt");
    const char *home = getenv("HOME");
    if (!home || home[0] != '/') {
        const struct passwd *user = getpwuid(geteuid());
        home = user ? user->pw_dir : NULL;
    }
    return home ? path_from(home, ".local/state/molt") : NULL;
}

/* The folder's name is for people; the hash of its path keeps projects apart. */
static char *state_directory_in(const char *states, const char *folder)
{
    if (same_string(folder, SYSTEM_FOLDER))
        return copy_string(SYSTEM_STATE_DIRECTORY);
    if (!states)
        return NULL;
    const char *name = same_string(folder, "/") ? "root" : path_name(folder);
    AUTO_FREE char *label = safe_name(name, LONGEST_LABEL);
    uint64_t hash = XXH64(folder, strlen(folder), 0);
    return format("%s/%s-%012" PRIx64, states, label, hash >> 16);
}

char *derived_state_directory(const char *folder)
{
    AUTO_FREE char *states = own_states();
    return state_directory_in(states, folder);
}

static bool holds(const char *directory, const char *name)
{
    if (!directory)
        return false;
    AUTO_FREE char *path = path_from(directory, name);
    return access(path, F_OK) == 0;
}

/* Root may be the one who runs a project that this user looks at, through `control_group`. */
static bool recognise(struct project *project)
{
    AUTO_FREE char *own = derived_state_directory(project->folder);
    AUTO_FREE char *roots = state_directory_in(ROOT_STATES, project->folder);
    if (geteuid() != 0 && !holds(own, "control.sock") && holds(roots, "control.sock"))
        project->state_directory = take_pointer(&roots);
    else if (holds(own, ".") || holds(project->folder, "molt.conf") ||
             holds(project->folder, "Procfile"))
        project->state_directory = take_pointer(&own);
    else
        return false;
    return true;
}

struct project find_project(void)
{
    struct project project = {.folder = getcwd(NULL, 0)};
    while (project.folder && !recognise(&project)) {
        AUTO_FREE char *below = project.folder;
        project.folder = same_string(below, "/") ? NULL : path_directory(below);
    }
    return project;
}

void project_free(struct project *project)
{
    free(project->folder);
    free(project->state_directory);
}

static void add_entries(struct strings *paths, const char *path)
{
    AUTO_STRINGS struct strings names = {0};
    if (path && list_directory(path, &names))
        EACH_STRING (name, &names)
            strings_push(paths, path_from(path, name));
}

struct strings default_state_directories(void)
{
    struct strings paths = {0};
    AUTO_FREE char *states = own_states();
    add_entries(&paths, states);
    if (!same_string(states, ROOT_STATES))
        add_entries(&paths, ROOT_STATES);
    return paths;
}
