#include "supervisor/snapshots/shelf.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/snapshots/manifest.h"

char *shelf_tree(const struct shelf *shelf, const char *place)
{
    return format("%s/snapshots/%s", shelf->directory, place);
}

char *shelf_manifest(const struct shelf *shelf, const char *place)
{
    return format("%s/manifests/%s", shelf->directory, place);
}

char *shelf_spare(const struct shelf *shelf)
{
    return format("%s/staging/spare", shelf->directory);
}

static char *mark_path(const struct shelf *shelf, const char *place)
{
    return format("%s/manifests/%s.written", shelf->directory, place);
}

struct snapshot_id snapshot_of(const char *place)
{
    struct snapshot_id id = {0};
    if (place)
        memcpy(id.text, place, strnlen(place, ID_LENGTH));
    return id;
}

bool is_place(const char *name)
{
    if (strspn(name, "0123456789abcdef") != ID_LENGTH)
        return false;
    const char *rest = name + ID_LENGTH;
    return !*rest || (*rest == '-' && !rest[1 + strspn(rest + 1, "0123456789")]);
}

struct strings shelf_names(const struct shelf *shelf, const char *part)
{
    struct strings names = {0};
    AUTO_FREE char *path = path_join(shelf->directory, part);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CHILDREN struct children children = {0};
    if (fd >= 0 && children_read(fd, &children))
        for (size_t i = 0; i < children.count; i++)
            strings_add(&names, children.items[i]->d_name);
    return names;
}

static bool make_part(const struct shelf *shelf, const char *part, mode_t mode,
                      struct trouble *trouble)
{
    AUTO_FREE char *path = path_join(shelf->directory, part);
    return make_directories(path, mode) || trouble_with(trouble, "make", path);
}

bool stage_open(struct shelf *shelf, const struct listing *known, const struct effort *effort,
                struct stage *stage, struct trouble *trouble)
{
    if (!make_part(shelf, "snapshots", 0711, trouble) ||
        !make_part(shelf, "manifests", 0700, trouble) ||
        !make_part(shelf, "staging", 0700, trouble))
        return false;
    AUTO_FREE char *spare = shelf_spare(shelf);
    bool made = mkdir(spare, 0700) == 0;
    if ((!made && errno != EEXIST) ||
        (stage->fd = open(spare, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
        return trouble_with(trouble, "make", spare);
    shelf->spare = (struct snapshot_id){0};
    stage->present = known && !made ? known : &stage->scanned;
    return stage->present == known ||
           scan_tree(stage->fd, &(struct scan){effort, .names_only = true}, &stage->scanned,
                     trouble);
}

void stage_close(struct stage *stage)
{
    close_at(&stage->fd);
    listing_free(&stage->scanned);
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

bool shelf_publish(const struct shelf *shelf, const char *place, const struct listing *manifest,
                   char **aside, struct trouble *trouble)
{
    AUTO_FREE char *tree = shelf_tree(shelf, place);
    AUTO_FREE char *path = shelf_manifest(shelf, place);
    AUTO_FREE char *spare = shelf_spare(shelf);
    if (!set_aside(tree, aside))
        return trouble_with(trouble, "set aside", tree);
    if (*aside)
        shelf_forget(shelf, place);
    return (manifest_write(path, manifest) || trouble_with(trouble, "write", path)) &&
           (move_tree(spare, tree) || trouble_with(trouble, "make", tree));
}

void shelf_drop_spare(const struct shelf *shelf)
{
    AUTO_FREE char *spare = shelf_spare(shelf);
    delete_tree(AT_FDCWD, spare);
}

void shelf_mark_written(const struct shelf *shelf, const char *place)
{
    AUTO_FREE char *mark = mark_path(shelf, place);
    mknod(mark, S_IFREG | 0600, 0);
}

bool shelf_is_marked(const struct shelf *shelf, const char *place)
{
    AUTO_FREE char *mark = mark_path(shelf, place);
    return access(mark, F_OK) == 0;
}

void shelf_forget(const struct shelf *shelf, const char *place)
{
    AUTO_FREE char *manifest = shelf_manifest(shelf, place);
    AUTO_FREE char *mark = mark_path(shelf, place);
    unlink(manifest);
    unlink(mark);
}
