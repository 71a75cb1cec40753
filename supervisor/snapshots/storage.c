/* Where an app's snapshots lie:
 *
 *   snapshots/NAME/           a tree that apps run in
 *   manifests/NAME            what it should hold
 *   manifests/NAME.written    the app was seen to write there
 *   staging/spare/            where the next tree is built; out of everyone else's reach
 *   staging/trash/            a tree on its way out
 *
 * A manifest is written before its tree is renamed in, and removed after it is renamed out. So a
 * tree without one is never half made: it is one that may hold an app's writes, and stays.
 *
 * Only the job that is running uses this. */
#include "supervisor/snapshots/internal.h"

char *storage_tree(const struct storage *storage, const char *run_directory)
{
    return format("%s/snapshots/%s", storage->directory, run_directory);
}

char *storage_manifest(const struct storage *storage, const char *run_directory)
{
    return format("%s/manifests/%s", storage->directory, run_directory);
}

char *storage_spare(const struct storage *storage)
{
    return format("%s/staging/spare", storage->directory);
}

static char *mark_path(const struct storage *storage, const char *run_directory)
{
    return format("%s/manifests/%s.written", storage->directory, run_directory);
}

struct snapshot_id snapshot_of(const char *run_directory)
{
    struct snapshot_id id = {0};
    if (run_directory)
        memcpy(id.text, run_directory, strnlen(run_directory, ID_LENGTH));
    return id;
}

bool is_tree_name(const char *name)
{
    if (strspn(name, "0123456789abcdef") != ID_LENGTH)
        return false;
    const char *rest = name + ID_LENGTH;
    return !*rest || (*rest == '-' && !rest[1 + strspn(rest + 1, "0123456789")]);
}

static bool make_part(struct store_job *job, const char *part, mode_t mode)
{
    AUTO_FREE char *path = path_join(job->storage->directory, part);
    return make_directories(path, mode) || fail_to(&job->task, "make", path);
}

bool storage_patch_spare(struct store_job *job, const struct listing *known, struct patch patch)
{
    if (!make_part(job, "snapshots", 0711) || !make_part(job, "manifests", 0700) ||
        !make_part(job, "staging", 0700))
        return false;
    patch.task = &job->task;
    AUTO_FREE char *spare = storage_spare(job->storage);
    bool made = mkdir(spare, 0700) == 0;
    AUTO_CLOSE int fd = patch.tree = made || errno == EEXIST ? open(spare, DIRECTORY_FLAGS) : -1;
    if (fd < 0)
        return fail_to(patch.task, "make", spare);
    job->storage->spare = (struct snapshot_id){0};
    if (known && !made)
        return patch_tree(&patch, known);
    AUTO_LISTING struct listing present = {0};
    return scan_tree(fd, (struct tree_scan){&present, patch.task, .names_only = true}) &&
           patch_tree(&patch, &present);
}

static bool set_aside(const char *tree, char **aside)
{
    struct stat status;
    if (lstat(tree, &status) < 0)
        return errno == ENOENT;
    for (unsigned number = 1;; number++) {
        AUTO_FREE char *path = format("%s.aside-%u", tree, number);
        if (lstat(path, &status) == 0)
            continue;
        if (rename(tree, path) < 0)
            return false;
        replace_string(aside, path);
        return true;
    }
}

bool storage_publish(const struct storage *storage, const char *run_directory,
                     const struct listing *manifest, char **aside, struct copy_task *task)
{
    AUTO_FREE char *tree = storage_tree(storage, run_directory);
    AUTO_FREE char *path = storage_manifest(storage, run_directory);
    AUTO_FREE char *spare = storage_spare(storage);
    if (!set_aside(tree, aside))
        return fail_to(task, "set aside", tree);
    if (*aside)
        storage_forget(storage, run_directory);
    return (manifest_write(path, manifest) || fail_to(task, "write", path)) &&
           (move_tree(spare, tree) || fail_to(task, "make", tree));
}

void storage_drop_spare(const struct storage *storage)
{
    AUTO_FREE char *spare = storage_spare(storage);
    delete_tree(AT_FDCWD, spare);
}

void storage_mark_written(const struct storage *storage, const char *run_directory)
{
    AUTO_FREE char *mark = mark_path(storage, run_directory);
    mknod(mark, S_IFREG | 0600, 0);
}

bool storage_is_marked(const struct storage *storage, const char *run_directory)
{
    AUTO_FREE char *mark = mark_path(storage, run_directory);
    return access(mark, F_OK) == 0;
}

void storage_forget(const struct storage *storage, const char *run_directory)
{
    AUTO_FREE char *manifest = storage_manifest(storage, run_directory);
    AUTO_FREE char *mark = mark_path(storage, run_directory);
    unlink(manifest);
    unlink(mark);
}
