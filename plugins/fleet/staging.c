/* A release on its way from the store into a node's source. */
#include "plugins/fleet/follower.h"
#include "plugins/fleet/release/archive.h"
#include "plugins/fleet/release/source.h"
#include "plugins/fleet/release/tree.h"

#define ARCHIVE_SUFFIX ".tar.zst"
#define APPLIED "apps/%s/applied" /* the archive's hash */
#define PLACED "apps/%s/placed"   /* paths, each ending in a NUL */

static enum deploy_result obtain(const char *app, const struct fleet_release *release, int *archive,
                                 char **why)
{
    AUTO_FREE char *path = own_path("apps/%s/%s" ARCHIVE_SUFFIX, app, release->hash);
    AUTO_FREE char *stale = NULL;
    *archive = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*archive >= 0 && release_matches(release, *archive, &stale))
        return GOES_ON;
    if (*archive < 0 || ftruncate(*archive, 0) < 0) {
        set_error(why, "cannot write %s: %m", path);
        return POSTPONED;
    }
    if (!store_get(app, release->hash, *archive, release->size + 1, why))
        return POSTPONED;
    if (release_matches(release, *archive, why))
        return GOES_ON;
    unlink(path);
    return REFUSED;
}

static bool make_directory_in(struct release_staging *staging, int parent)
{
    close_at(&staging->parent);
    staging->parent = parent;
    if (parent < 0 || !delete_tree(parent, staging->name) ||
        mkdirat(parent, staging->name, 0700) < 0)
        return false;
    AUTO_CLOSE int directory = open_directory(parent, staging->name);
    struct stat status;
    if (directory < 0 || fstat(directory, &status) < 0 || status.st_uid != geteuid())
        return false;
    staging->directory = take_fd(&directory);
    return true;
}

/* Beside the source, files can be renamed into it. Failing that, they are copied. */
static bool make_directory(struct release_staging *staging, char **error)
{
    AUTO_FREE char *own = own_path("apps/%s", staging->app);
    staging->name = format(".molt-fleet-%s", staging->app);
    return make_directory_in(staging, openat(staging->source, "..", DIRECTORY_FLAGS)) ||
           make_directory_in(staging, open(own, DIRECTORY_FLAGS)) ||
           FAIL(error, "cannot make a directory in %s: %m", own);
}

enum deploy_result staging_open(struct release_staging *staging, const char *app,
                                const struct fleet_release *release, char **why)
{
    *staging = (struct release_staging){
        .app = app, .release = release, .source = -1, .archive = -1, .parent = -1, .directory = -1};
    int code = local_paths(app, &staging->paths, why);
    if (code)
        return code == MOLT_INVALID || code == MOLT_NO_SUCH_APP ? REFUSED : POSTPONED;
    staging->source = source_open(staging->paths.source, why);
    if (staging->source < 0)
        return REFUSED;
    return obtain(app, release, &staging->archive, why);
}

bool staging_unpack(struct release_staging *staging, char **error)
{
    struct archive_rules rules = {&staging->paths.left_out, &settings.allow_links};
    return make_directory(staging, error) &&
           archive_unpack(staging->archive, rules, staging->directory, staging->source, error);
}

void staging_close(struct release_staging *staging)
{
    if (staging->directory >= 0)
        delete_tree(staging->parent, staging->name);
    close_at(&staging->directory);
    close_at(&staging->parent);
    close_at(&staging->archive);
    close_at(&staging->source);
    paths_free(&staging->paths);
    free(staging->name);
}

static void read_placed(const char *app, struct strings *paths)
{
    AUTO_FREE char *file = own_path(PLACED, app);
    AUTO_BUFFER struct buffer content = {0};
    read_file(AT_FDCWD, file, SIZE_MAX / 2, &content);
    for (size_t at = 0; at < content.length; at += strlen(content.bytes + at) + 1)
        strings_add(paths, content.bytes + at);
}

static bool write_placed(const char *app, const struct strings *wanted, const struct strings *stale,
                         char **error)
{
    AUTO_FREE char *file = own_path(PLACED, app);
    AUTO_BUFFER struct buffer content = {0};
    EACH_STRING (path, wanted)
        buffer_add(&content, path, strlen(path) + 1);
    EACH_STRING (path, stale)
        buffer_add(&content, path, strlen(path) + 1);
    return write_own_file(file, content.bytes, content.length, false, error);
}

/* A lone module shares its directory with others, whose libraries may be in its snapshot. */
static void find_stale(const struct release_staging *staging, const char *live,
                       const struct strings *wanted, struct strings *stale)
{
    if (staging->paths.lone)
        return;
    AUTO_STRINGS struct strings known = {0};
    AUTO_FREE char *pruned_meanwhile = NULL;
    AUTO_CLOSE int snapshot = live ? open_snapshot(&staging->paths, live) : -1;
    if (snapshot >= 0)
        tree_list(snapshot, &known, &pruned_meanwhile);
    read_placed(staging->app, &known);
    EACH_STRING (path, &known)
        if (!sorted_paths_have(wanted, path))
            strings_add(stale, path);
    paths_sort(stale);
}

bool staging_apply(const struct release_staging *staging, const char *live, char **error)
{
    AUTO_STRINGS struct strings wanted = {0};
    AUTO_STRINGS struct strings stale = {0};
    if (!tree_list(staging->directory, &wanted, error))
        return false;
    paths_sort(&wanted);
    find_stale(staging, live, &wanted, &stale);

    AUTO_FREE char *applied = own_path(APPLIED, staging->app);
    const char *hash = staging->release->hash;
    struct source_update update = {staging->source, staging->directory, &staging->paths.left_out,
                                   &stale};
    unlink(applied);
    return write_placed(staging->app, &wanted, &stale, error) && source_update(&update, error) &&
           (!stale.count || write_placed(staging->app, &wanted, &(struct strings){0}, error)) &&
           write_own_file(applied, hash, strlen(hash), false, error);
}

bool source_has(const char *app, const struct fleet_release *release)
{
    AUTO_FREE char *applied = own_path(APPLIED, app);
    AUTO_BUFFER struct buffer hash = {0};
    return read_file(AT_FDCWD, applied, sizeof release->hash, &hash) &&
           same_string(hash.bytes, release->hash);
}

void prune_archives(const char *app, const struct fleet_release *running,
                    const struct announcement *announcement)
{
    AUTO_FREE char *directory = own_path("apps/%s", app);
    AUTO_STRINGS struct strings names = {0};
    list_directory(directory, &names);
    EACH_STRING (name, &names) {
        if (!has_suffix(name, ARCHIVE_SUFFIX))
            continue;
        AUTO_FREE char *hash = copy_bytes(name, strlen(name) - strlen(ARCHIVE_SUFFIX));
        AUTO_FREE char *path = path_from(directory, name);
        if (!same_string(hash, running->hash) && !same_string(hash, announcement->earlier[0].hash))
            unlink(path);
    }
}
