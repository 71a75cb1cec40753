#include "supervisor/source/selection.h"

#include <pthread.h>

#include "fs/path.h"
#include "supervisor/source/pattern.h"

static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
static struct strings own_paths;

void selection_ignore(const char *path)
{
    pthread_mutex_lock(&own_lock);
    strings_add(&own_paths, path);
    pthread_mutex_unlock(&own_lock);
}

const char *item_target(const char *item)
{
    const char *sign = strstr(item, "=/");
    return sign ? sign + 1 : NULL;
}

static size_t item_length(const char *item)
{
    const char *target = item_target(item);
    return target ? (size_t)(target - 1 - item) : strlen(item);
}

char *item_path(const char *item)
{
    AUTO_FREE char *written = copy_bytes(item, item_length(item));
    char *path = path_from(".", written);
    if (same_string(path, "."))
        *path = '\0';
    return path;
}

bool item_is_directory(const char *item)
{
    size_t length = item_length(item);
    return length && item[length - 1] == '/';
}

/* `path` is where the item of `persist` lies in the source, or NULL. */
static void leave_out(struct selection *selection, const char *item, const char *path)
{
    static const char *const side_files[] = {"", "-wal", "-shm", "-journal"};
    for (size_t i = 0; path && i < (item_is_directory(item) ? 1 : COUNT(side_files)); i++)
        strings_push(&selection->left_out, format("%s%s", path, side_files[i]));
}

void selection_init(struct selection *selection, const struct settings *settings, const char *root)
{
    *selection = (struct selection){.settings = settings};
    EACH_STRING (item, &settings->persist) {
        AUTO_FREE char *path = item_path(item);
        leave_out(selection, item, path);
        if (!item_target(item))
            continue;
        AUTO_FREE char *target = path_collapsed("/", item_target(item));
        leave_out(selection, item,
                  path_in_source(&(struct source_paths){settings->source, root}, target));
    }
    pthread_mutex_lock(&own_lock);
    EACH_STRING (path, &own_paths) {
        const char *inside = path_below(path, root);
        if (inside && *inside)
            strings_add(&selection->left_out, inside);
    }
    pthread_mutex_unlock(&own_lock);
}

void selection_free(struct selection *selection)
{
    strings_free(&selection->left_out);
}

/* rsync writes to ".NAME.XXXXXX". An ending that reads like a word is taken for one: a temporary
 * that slips through is still waited for, as any file that is open for writing. */
bool is_rsync_temporary(const char *name)
{
    const size_t random = 6;
    if (name[0] != '.' || after_prefix(name, ".env."))
        return false;
    const char *ending = strrchr(name, '.') + 1;
    return ending > name + 2 && strlen(ending) == random &&
           strspn(ending, ALPHANUMERIC) == random && strpbrk(ending + 1, UPPER_CASE) &&
           strpbrk(ending, LOWER_CASE DIGITS);
}

bool is_library(const char *name)
{
    return has_suffix(name, ".so") || strstr(name, ".so.");
}

static bool is_hidden_clutter(const char *name)
{
    static const char *const names[] = {".git", ".hg", ".svn", ".bzr", ".jj", HOLD_FILE};
    static const char *const starts[] = {".#", ".nfs0", ".goutputstream-", ".~tmp~"};
    static const char *const endings[] = {".swp", ".swo", ".swx", ".kate-swp"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (same_string(name, names[i]))
            return true;
    for (size_t i = 0; i < COUNT(starts); i++)
        if (after_prefix(name, starts[i]))
            return true;
    for (size_t i = 0; i < COUNT(endings); i++)
        if (has_suffix(name, endings[i]))
            return true;
    return false;
}

static bool is_excluded_by_default(const char *name, bool directory)
{
    if ((name[0] == '.' && is_hidden_clutter(name)) || strstr(name, ".dpkg-"))
        return true;
    return !directory &&
           (has_suffix(name, ".log") || has_suffix(name, "~") || strstr(name, "___jb_") ||
            (name[0] == '#' && has_suffix(name, "#")) || is_rsync_temporary(name));
}

bool selection_copies(const struct selection *selection, const char *path, bool directory)
{
    return !strings_contain(&selection->left_out, path) &&
           !patterns_match(&selection->settings->exclude, path, directory,
                           is_excluded_by_default(path_name(path), directory));
}

bool selection_watches(const struct selection *selection, const char *path, bool directory)
{
    const struct strings *patterns = &selection->settings->watch;
    bool everything = true;
    EACH_STRING (pattern, patterns)
        everything &= pattern[0] == '!';
    return !pattern_matches("__pycache__/", path, directory) &&
           patterns_match(patterns, path, directory, everything);
}

bool selection_is_trigger(const struct selection *selection, const char *path)
{
    EACH_STRING (pattern, &selection->settings->watch)
        if (!has_wildcard(pattern) && same_string(path_name(pattern), path_name(path)) &&
            pattern_matches(pattern, path, false))
            return true;
    return false;
}
