/* The paths that an app writes: `persist` and `scratch`. */
#include <xxhash.h>

#include "supervisor/snapshots/internal.h"

/* Follows an item of `persist` as far as it leads. */
static bool follow_item(const struct source_reader *source, const char *item, struct route *route)
{
    AUTO_FREE char *path = item_path(item);
    const char *target = item_target(item);
    if (!*path)
        return FAIL_COPY(source->task, "`persist` cannot name the whole source");
    if (target ? route_follow(route, target) : route_branch(route, &source->route, path))
        return true;
    return route->missing || fail_to(source->task, "reach the persisted", target ? target : path);
}

static bool holds_data(const struct route *route)
{
    if (route->missing || route->leaf)
        return route->leaf && route->last.st_size > 0;
    AUTO_CLOSE int fd = open_directory(route->fd, "");
    AUTO_CHILDREN struct children children = {.only_some = true};
    if (fd < 0 || !children_read(fd, &children))
        return false;
    for (size_t i = 0; i < children.count; i++) {
        /* A marker that keeps an empty directory in version control is no data. */
        const char *name = children.items[i]->d_name;
        if (!same_string(name, ".keep") && !after_prefix(name, ".git"))
            return true;
    }
    return false;
}

/* Whether a route that went through one of the source's links ends among what is copied. */
static bool ends_in_copy(const struct source_reader *source, const char *end)
{
    const char *inside = path_in_source(&source->paths, end);
    EACH_STRING (path, &source->selection.left_out)
        if (inside && path_below(inside, path))
            return false;
    return inside != NULL;
}

bool persist_add_links(const struct source_reader *source, struct listing *listing)
{
    EACH_STRING (item, &source->settings->persist) {
        AUTO_ROUTE struct route route = {0};
        if (!follow_item(source, item, &route))
            return false;
        AUTO_FREE char *path = item_path(item);
        AUTO_FREE char *end = route_end(&route);
        if (listing_reaches(listing, path)) {
            if (ends_in_copy(source, end))
                return FAIL_COPY(
                    source->task,
                    "the persisted path %s leads through a link to %s; name that in `persist`",
                    path, end);
            continue; /* behind a link, which leads there already */
        }
        struct listing_entry *link = listing_put(listing, take_pointer(&path));
        link->mode = S_IFLNK | ACCESSPERMS;
        link->role = ROLE_PERSIST;
        link->detail = take_pointer(&end);
        link->size = holds_data(&route);
    }
    return true;
}

static bool make_directories_for(const struct source_reader *source, const char *item, uid_t uid,
                                 gid_t gid)
{
    for (unsigned made = 0; made < MOST_DEPTH; made++) {
        AUTO_ROUTE struct route route = {0};
        if (!follow_item(source, item, &route))
            return false;
        AUTO_FREE char *rest = route.missing ? path_from(".", route.missing) : NULL;
        size_t missing = rest ? path_depth(rest) + item_is_directory(item) : 0;
        if (!missing)
            break;
        /* The last is the app's. Those above it stay with whoever deploys. */
        AUTO_FREE char *end = route_end(&route);
        if (!route_extend(&route, missing == 1 ? uid : route.directory.st_uid,
                          missing == 1 ? gid : route.directory.st_gid))
            return fail_to(source->task, "make the directory for the persisted", end);
    }
    return true;
}

bool persist_make_directories(const struct source_reader *source, uid_t uid, gid_t gid)
{
    EACH_STRING (item, &source->settings->persist)
        if (!make_directories_for(source, item, uid, gid))
            return false;
    return true;
}

/* Where a link's data went if the source, with that inode, was renamed to make way for another. */
static char *find_renamed(const struct listing_entry *link, uint64_t source_inode)
{
    size_t length = strlen(link->detail), tail = strlen(link->path) + 1;
    if (length <= tail || !has_suffix(link->detail, link->path))
        return NULL;
    AUTO_FREE char *source = copy_bytes(link->detail, length - tail);
    AUTO_FREE char *parent = path_directory(source);
    struct stat status;
    if (stat(source, &status) == 0 && status.st_ino == source_inode)
        return NULL;
    AUTO_CLOSE int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CHILDREN struct children siblings = {0};
    if (fd >= 0 && children_read(fd, &siblings))
        for (size_t i = 0; i < siblings.count; i++)
            if (siblings.items[i]->d_ino == source_inode)
                return format("%s/%s/%s", parent, siblings.items[i]->d_name, link->path);
    return NULL;
}

static bool keeps_data(const struct listing_entry *old, const struct listing_entry *next,
                       uint64_t source_inode, struct copy_task *task)
{
    AUTO_FREE char *renamed = find_renamed(old, source_inode);
    const char *data = renamed ? renamed : old->detail;
    AUTO_ROUTE struct route before = {0};
    AUTO_ROUTE struct route after = {0};
    bool was_there = route_follow(&before, data), is_there = route_follow(&after, next->detail);
    if (was_there && is_there && before.last.st_dev == after.last.st_dev &&
        before.last.st_ino == after.last.st_ino)
        return true;
    if (was_there && holds_data(&before))
        return FAIL_COPY(task,
                         "the persisted path %s would lead to %s, and no longer to its data in %s; "
                         "move the data there, or go on with `molt reload --force`",
                         old->path, next->detail, data);
    if (old->size && !is_there)
        return FAIL_COPY(
            task,
            "the persisted path %s would no longer lead to its data: %s is gone; put it "
            "back, or go on with `molt reload --force`",
            old->path, next->detail);
    return true;
}

bool persist_keeps_data(const struct listing *current, const struct listing *next,
                        struct copy_task *task)
{
    EACH_ENTRY (old, current) {
        const struct listing_entry *link =
            old->role == ROLE_PERSIST ? listing_find(next, old->path) : NULL;
        if (link && link->role == ROLE_PERSIST &&
            !keeps_data(old, link, current->entries[0].stamp, task))
            return false;
    }
    return true;
}

static struct listing_entry *add_scratch(struct listing *listing, const char *item, char *path)
{
    bool is_file = !item_is_directory(item) && strchr(path_name(path) + 1, '.');
    struct listing_entry *entry = listing_put(listing, path);
    const struct listing_entry *root = listing->entries;
    entry->mode = is_file ? S_IFREG | 0444 : S_IFDIR | 0555;
    entry->uid = root->uid;
    entry->gid = root->gid;
    entry->mtime = root->mtime;
    entry->hash = is_file ? XXH3_64bits("", 0) : 0;
    entry->hashed = true;
    return entry;
}

/* Whether only its owner or root could have put the entry there, by renames or by links. */
static bool placed_by_its_owner(const struct source_reader *source,
                                const struct listing_entry *entry)
{
    for (size_t i = 0; i < source->route.controller_count; i++)
        if (source->route.controllers[i] != entry->uid)
            return false;
    for (const struct listing_entry *above = entry; *above->path;) {
        above = listing_parent(&source->listing, above->path);
        if (above->uid != 0 && above->uid != entry->uid)
            return false;
    }
    return true;
}

/* Nobody must come by another's secret through moving it into a scratch path. */
static bool may_give_away(const struct source_reader *source, const struct listing_entry *entry,
                          uid_t uid)
{
    mode_t open_to_all = S_ISDIR(entry->mode) ? S_IROTH | S_IXOTH : S_IROTH;
    return geteuid() != 0 || uid == 0 || entry->uid == uid ||
           (entry->mode & open_to_all) == open_to_all || placed_by_its_owner(source, entry);
}

void scratch_mark(struct source_reader *source, uid_t uid)
{
    struct listing *listing = &source->listing;
    EACH_STRING (item, &source->settings->scratch) {
        AUTO_FREE char *path = item_path(item);
        struct listing_entry *entry = listing_find(listing, path);
        if (!entry && listing_reaches(listing, path))
            continue;
        if (!entry)
            entry = add_scratch(listing, item, take_pointer(&path));
        for (struct listing_entry *end = listing_after(listing, entry); entry < end; entry++)
            if (!may_give_away(source, entry, uid))
                entry = listing_after(listing, entry) - 1;
            else if (entry->role == ROLE_COPY)
                entry->role = ROLE_SCRATCH;
    }
}

bool has_scratch(const struct listing *listing)
{
    EACH_ENTRY (entry, listing)
        if (entry->role == ROLE_SCRATCH)
            return true;
    return false;
}

void scratch_make_writable(struct listing *listing, uid_t uid, gid_t gid)
{
    EACH_ENTRY (entry, listing) {
        if (entry->role != ROLE_SCRATCH || S_ISLNK(entry->mode))
            continue;
        entry->inode = 0;
        entry->uid = uid;
        entry->gid = gid;
        entry->mode |= S_ISDIR(entry->mode) ? S_IRWXU : S_IRUSR | S_IWUSR;
    }
}
