#include "fs/route.h"

#include "fs/rights.h"
#include "fs/tree.h"

enum {
    MOST_LINKS = 40
};

static bool fail_with(int cause)
{
    errno = cause;
    return false;
}

static bool add_controller(struct route *route, uid_t uid)
{
    if (route->unguarded || uid == 0 || geteuid() != 0 || !is_ordinary_user(uid))
        return true;
    for (size_t i = 0; i < route->controller_count; i++)
        if (route->controllers[i] == uid)
            return true;
    if (route->controller_count == MOST_CONTROLLERS)
        return fail_with(EACCES);
    route->controllers[route->controller_count++] = uid;
    return true;
}

/* An owner needs no asking, as an owner can change the mode. */
static bool controllers_may(const struct route *route, const char *name, uid_t owner, int access)
{
    for (size_t i = 0; i < route->controller_count; i++)
        if (route->controllers[i] != owner &&
            !user_may(route->controllers[i], route->fd, name, access))
            return false;
    return true;
}

/* Takes `fd` and `path` over. */
static bool arrive(struct route *route, int fd, char *path, const struct stat *status)
{
    if (route->path)
        close_at(&route->fd);
    free(route->path);
    route->fd = fd;
    route->path = path;
    route->last = route->directory = *status;
    return add_controller(route, status->st_uid);
}

static bool start_at(struct route *route, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 &&
           arrive(route, take_fd(&fd), copy_string(path), &status);
}

/* Takes one step. A link is not followed; its target is left in `*target`. */
static bool step(struct route *route, const char *name, bool last, char **target)
{
    if (!controllers_may(route, ".", route->directory.st_uid, X_OK))
        return false;
    AUTO_CLOSE int fd = openat(route->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 ? errno != ENOENT : fstat(fd, &status) < 0)
        return false;
    bool up = same_string(name, "..");
    if (route->visit && !up)
        route->visit(route->context, route, name, fd < 0 ? NULL : &status, last);
    if (fd < 0)
        return fail_with(ENOENT);
    if (S_ISLNK(status.st_mode))
        return add_controller(route, status.st_uid) && (*target = read_link(fd, ""));
    if (S_ISDIR(status.st_mode))
        return arrive(route, take_fd(&fd),
                      up ? path_directory(route->path) : path_join(route->path, name), &status);
    if (!last)
        return fail_with(ENOTDIR);
    route->leaf = copy_string(name);
    route->leaf_fd = take_fd(&fd);
    route->last = status;
    return true;
}

static bool follow(struct route *route, const char *path, unsigned links)
{
    if (links > MOST_LINKS)
        return fail_with(ELOOP);
    if ((*path == '/' || !route->path) && !start_at(route, *path == '/' ? "/" : "."))
        return false;
    for (path += strspn(path, "/"); *path;) {
        size_t length = strcspn(path, "/");
        const char *rest = path + length + strspn(path + length, "/");
        AUTO_FREE char *name = copy_bytes(path, length);
        AUTO_FREE char *target = NULL;
        if (!same_string(name, ".") && !step(route, name, !*rest, &target)) {
            route->missing = errno == ENOENT ? copy_string(path) : NULL;
            return false;
        }
        if (target) {
            AUTO_FREE char *onward = format("%s%s", target, path + length);
            return follow(route, onward, links + 1);
        }
        path = rest;
    }
    /* A slash at the end asks for a directory. */
    return !route->leaf || path[-1] != '/' || fail_with(ENOTDIR);
}

static void forget_end(struct route *route)
{
    if (route->leaf)
        close_at(&route->leaf_fd);
    free(take_pointer(&route->leaf));
    free(take_pointer(&route->missing));
}

bool route_follow(struct route *route, const char *path)
{
    forget_end(route);
    return follow(route, path, 0);
}

bool route_enter(struct route *route, const char *path)
{
    return route_follow(route, path) && (!route->leaf || fail_with(ENOTDIR));
}

bool route_branch(struct route *route, const struct route *from, const char *path)
{
    int fd = fcntl(from->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return false;
    *route = *from;
    route->fd = fd;
    route->path = copy_string(from->path);
    route->leaf = route->missing = NULL;
    return follow(route, path, 0);
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
           a->st_ctim.tv_nsec == b->st_ctim.tv_nsec && a->st_size == b->st_size &&
           a->st_mode == b->st_mode && a->st_uid == b->st_uid && a->st_gid == b->st_gid;
}

int route_open(const struct route *route)
{
    if (!S_ISREG(route->last.st_mode)) {
        errno = route->leaf ? EINVAL : EISDIR;
        return -1;
    }
    if (!controllers_may(route, route->leaf, route->last.st_uid, R_OK))
        return -1;
    AUTO_CLOSE int fd = open_file(route->fd, route->leaf);
    struct stat opened;
    if (fd < 0 || fstat(fd, &opened) < 0)
        return -1;
    errno = ESTALE;
    return is_unchanged(&opened, &route->last) ? take_fd(&fd) : -1;
}

/* Only while it is empty: another directory may have been renamed into its place. */
static bool give_away(int parent, const char *name, uid_t uid, gid_t gid)
{
    AUTO_CLOSE int fd = open_directory(parent, name);
    AUTO_CHILDREN struct children children = {0};
    if (fd < 0 || !children_read(fd, &children))
        return false;
    return children.count ? fail_with(ENOTEMPTY) : fchown(fd, uid, gid) == 0;
}

bool route_extend(struct route *route, uid_t uid, gid_t gid)
{
    AUTO_FREE char *name = copy_bytes(route->missing, strcspn(route->missing, "/"));
    if (!controllers_may(route, ".", route->directory.st_uid, W_OK | X_OK))
        return false;
    if (mkdirat(route->fd, name, 0755) < 0)
        return errno == EEXIST;
    return geteuid() != 0 || give_away(route->fd, name, uid, gid);
}

char *route_end(const struct route *route)
{
    return path_from(route->path, route->leaf ? route->leaf : route->missing ? route->missing : "");
}

void route_free(struct route *route)
{
    if (route->path)
        close_at(&route->fd);
    free(route->path);
    forget_end(route);
    *route = (struct route){0};
}
