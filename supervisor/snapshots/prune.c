#include <fcntl.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/snapshots/audit.h"
#include "supervisor/snapshots/jobs.h"

static bool is_kept(const struct strings *keep, const char *place)
{
    EACH_STRING (name, keep)
        if (same_string(name, place) || same_string(snapshot_of(name).text, place))
            return true;
    return false;
}

static bool holds_file(const struct shelf *shelf, const char *place, const struct entry *file)
{
    AUTO_FREE char *tree = shelf_tree(shelf, place);
    AUTO_CLOSE int root = open(tree, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_CURSOR struct cursor cursor = {.root = root};
    struct stat status;
    return fstatat(cursor_parent(&cursor, file->path), path_name(file->path), &status,
                   AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status.st_mode) && status.st_ino == file->inode;
}

static bool is_held_elsewhere(const struct shelf *shelf, const struct audit *audit,
                              const struct strings *trees, const char *path)
{
    const struct entry *file = listing_find(&audit->manifest, path);
    EACH_STRING (other, trees)
        if (file && !same_string(other, audit->place) && holds_file(shelf, other, file))
            return true;
    return false;
}

/* A write through a hard link shows in every tree that shares the file. The tree in which it was
 * made stays, or if that is not known, the last that has it. */
static bool holds_writes(const struct shelf *shelf, const struct audit *audit,
                         const struct strings *trees)
{
    if (!audit_differs(audit))
        return false;
    if (audit->added.count || audit->missing.count || shelf_is_marked(shelf, audit->place))
        return true;
    EACH_STRING (path, &audit->altered)
        if (!is_held_elsewhere(shelf, audit, trees, path))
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

static void prune_place(struct shelf *shelf, const char *place, const struct strings *trees,
                        const char *trash, struct effort *effort)
{
    AUTO_AUDIT struct audit audit = {0};
    AUTO_TROUBLE struct trouble trouble = {0};
    if (!audit_place(shelf, place, effort, &audit, &trouble))
        return;
    AUTO_FREE char *tree = shelf_tree(shelf, place);
    AUTO_FREE char *spare = shelf_spare(shelf);
    bool stays = audit.lost || holds_writes(shelf, &audit, trees);
    bool reused = !stays && can_be_spare(&audit) && move_tree(tree, spare);
    if (reused)
        shelf->spare = (struct snapshot_id){0};
    if (stays || reused || move_tree(tree, trash))
        shelf_forget(shelf, place);
    delete_tree(AT_FDCWD, trash);
}

void prune_places(struct shelf *shelf, const struct strings *keep, struct effort *effort)
{
    AUTO_FREE char *staging = path_join(shelf->directory, "staging");
    AUTO_FREE char *trash = path_join(staging, "trash");
    AUTO_STRINGS struct strings manifests = shelf_names(shelf, "manifests");
    AUTO_STRINGS struct strings trees = shelf_names(shelf, "snapshots");
    mkdir(staging, 0700);
    delete_tree(AT_FDCWD, trash);
    EACH_STRING (name, &manifests) {
        if (has_suffix(name, ".new")) {
            AUTO_FREE char *draft = shelf_manifest(shelf, name);
            unlink(draft);
        } else if (is_place(name) && !is_kept(keep, name) && !effort->cancelled) {
            prune_place(shelf, name, &trees, trash, effort);
        }
    }
}
