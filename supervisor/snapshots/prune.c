#include "supervisor/snapshots/internal.h"

static bool is_kept(const struct strings *keep, const char *run_directory)
{
    EACH_STRING (name, keep)
        if (same_string(name, run_directory) || same_string(snapshot_of(name).text, run_directory))
            return true;
    return false;
}

static bool holds_file(const struct storage *storage, const char *run_directory,
                       const struct listing_entry *file)
{
    AUTO_FREE char *tree = storage_tree(storage, run_directory);
    AUTO_CLOSE int root = open(tree, DIRECTORY_FLAGS);
    AUTO_CLOSE int parent = open_parent(root, file->path);
    struct stat status;
    return fstatat(parent, path_name(file->path), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status.st_mode) && status.st_ino == file->inode;
}

static bool is_held_elsewhere(const struct storage *storage, const struct audit *audit,
                              const struct strings *trees, const char *path)
{
    const struct listing_entry *file = listing_find(&audit->manifest, path);
    EACH_STRING (other, trees)
        if (file && !same_string(other, audit->run_directory) && holds_file(storage, other, file))
            return true;
    return false;
}

/* A write through a hard link shows in every tree that shares the file. The tree in which it was
 * made stays, or if that is not known, the last that has it. */
static bool holds_writes(const struct storage *storage, const struct audit *audit,
                         const struct strings *trees)
{
    if (!audit_differs(audit))
        return false;
    if (audit->added.count || audit->missing.count ||
        storage_is_marked(storage, audit->run_directory))
        return true;
    EACH_STRING (path, &audit->altered)
        if (!is_held_elsewhere(storage, audit, trees, path))
            return true;
    return false;
}

/* Another user may still hold a directory of theirs open, and change it under a patch. */
static bool can_be_spare(const struct audit *audit)
{
    if (audit->manifest.count < LARGE_TREE)
        return false;
    bool root = geteuid() == 0;
    EACH_ENTRY (entry, &audit->manifest)
        if (root && S_ISDIR(entry->mode) && entry->uid != 0)
            return false;
    return true;
}

static void prune_tree(struct store_job *job, const char *run_directory,
                       const struct strings *trees, const char *trash)
{
    struct storage *storage = job->storage;
    AUTO_AUDIT struct audit audit = {0};
    if (!audit_tree(job, run_directory, &audit))
        return;
    AUTO_FREE char *tree = storage_tree(storage, run_directory);
    AUTO_FREE char *spare = storage_spare(storage);
    bool stays = audit.lost || holds_writes(storage, &audit, trees);
    bool reused = !stays && can_be_spare(&audit) && move_tree(tree, spare);
    if (reused)
        storage->spare = (struct snapshot_id){0};
    if (stays || reused || move_tree(tree, trash))
        storage_forget(storage, run_directory);
    delete_tree(AT_FDCWD, trash);
}

enum store_verdict prune_trees(struct store_job *job)
{
    const struct storage *storage = job->storage;
    AUTO_FREE char *staging = path_join(storage->directory, "staging");
    AUTO_FREE char *trash = path_join(staging, "trash");
    AUTO_FREE char *manifests_path = storage_manifest(storage, "");
    AUTO_FREE char *trees_path = storage_tree(storage, "");
    AUTO_STRINGS struct strings manifests = {0};
    AUTO_STRINGS struct strings trees = {0};
    list_directory(manifests_path, &manifests);
    list_directory(trees_path, &trees);
    mkdir(staging, 0700);
    delete_tree(AT_FDCWD, trash);
    EACH_STRING (name, &manifests) {
        if (has_suffix(name, ".new")) {
            AUTO_FREE char *draft = storage_manifest(storage, name);
            unlink(draft);
        } else if (is_tree_name(name) && !is_kept(&job->keep, name) &&
                   !job->task.progress.cancelled) {
            prune_tree(job, name, &trees, trash);
        }
    }
    return STORE_DONE;
}
