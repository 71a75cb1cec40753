/* A Unix pool. Each slot's socket has its name in a directory beside the path, which only molt can
 * enter, and the path is a hard link to the target's. So a switch is one rename, the link can be
 * made again if the app removes it, and no change of owner or mode can be raced. */
#include <inttypes.h>
#include <sys/file.h>
#include <sys/inotify.h>

#include "fs/file.h"
#include "fs/links.h"
#include "ipc/stream.h"
#include "supervisor/loop/kept.h"
#include "supervisor/traffic/pool.h"

static TAILQ_HEAD(, pool) published = TAILQ_HEAD_INITIALIZER(published);
static int inotify = -1;

/* Names go by way of the directory's descriptor, which nobody can lead elsewhere. */
static char *inside(const struct pool *pool, const char *name)
{
    return format("/proc/self/fd/%d/%s", pool->directory, name);
}

static char *slot_name(const struct pool *pool, int slot)
{
    return format("/proc/self/fd/%d/slot-%d.sock", pool->directory, slot);
}

static char *public_name(const struct pool *pool)
{
    return format("/proc/self/fd/%d/../%s", pool->directory, path_name(pool->path));
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return lstat(a, &first) == 0 && lstat(b, &second) == 0 && first.st_ino == second.st_ino &&
           first.st_dev == second.st_dev;
}

static bool leads_to_a_slot(const struct pool *pool, const char *name)
{
    for (int slot = 0; slot < SLOTS; slot++) {
        AUTO_FREE char *own = slot_name(pool, slot);
        if (same_file(name, own))
            return true;
    }
    return false;
}

static bool is_other_than_socket(const char *name)
{
    struct stat status;
    return lstat(name, &status) == 0 && !S_ISSOCK(status.st_mode);
}

/* A datagram socket is turned away by a live stream listener without its noticing. */
static bool is_alive(const char *name)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return connect_path(fd, name) || (errno != ECONNREFUSED && errno != ENOENT);
}

void path_release(struct pool *pool, int slot)
{
    AUTO_FREE char *name = slot_name(pool, slot);
    unlink(name);
}

static void empty_directory(struct pool *pool)
{
    AUTO_FREE char *public = public_name(pool);
    if (leads_to_a_slot(pool, public))
        unlink(public);
    for (int slot = 0; slot < SLOTS; slot++)
        path_release(pool, slot);
}

static char *private_name(const char *path)
{
    return format(".molt-%s", path_name(path));
}

/* Opens and locks the directory beside the path that only molt may enter, making it if need be.
 * Fails if another molt has it. */
static bool open_directory_beside(struct pool *pool, struct failure *failure)
{
    AUTO_FREE char *beside = path_directory(pool->path), *name = private_name(pool->path);
    struct stat status;
    AUTO_FREE char *error = NULL;
    errno = 0; /* a link that molt itself refuses has no cause */
    AUTO_CLOSE int parent = open_guarded(beside, &status, &error);
    if (parent < 0)
        return FAIL_BECAUSE(failure, errno, "%s", error);
    AUTO_CLOSE int directory = -1;
    if (mkdirat(parent, name, S_IRWXU) == 0 || errno == EEXIST)
        directory = openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0 || fstat(directory, &status) != 0)
        return FAIL_ERRNO(failure, "cannot make \"%s\" beside it", name);
    if (status.st_uid != geteuid() || status.st_mode & (S_IRWXG | S_IRWXO))
        return FAIL_BECAUSE(failure, 0, "\"%s\" beside it is not molt's own", name);
    if (flock(directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL_BECAUSE(failure, 0, "the socket is already in use");
    keep_as(&pool->directory, take_fd(&directory));
    return true;
}

static bool claim_path(struct pool *pool, struct failure *failure)
{
    if (!open_directory_beside(pool, failure))
        return false;
    empty_directory(pool);
    AUTO_FREE char *public = public_name(pool);
    if (is_other_than_socket(public))
        return FAIL_BECAUSE(failure, 0, "something that is not a socket is there");
    if (is_alive(public))
        return FAIL_BECAUSE(failure, 0, "the socket is already in use");
    unlink(public);
    return true;
}

bool path_open(struct pool *pool, struct failure *failure)
{
    return claim_path(pool, failure) ||
           FAIL_BECAUSE(failure, failure->cause, "cannot listen on unix:%s: %s", pool->path,
                        failure->text);
}

static void stop_watching_link(struct pool *pool)
{
    if (pool->link_watch < 0)
        return;
    inotify_rm_watch(inotify, pool->link_watch);
    TAILQ_REMOVE(&published, pool, published);
    pool->link_watch = -1;
}

ON_EVENT(links_changed, context)
{
    /* A watch on a file has events of one size. */
    for (struct inotify_event event; read(event_fd, &event, sizeof event) == sizeof event;) {
        struct pool *pool = TAILQ_FIRST(&published);
        while (pool && pool->link_watch != event.wd)
            pool = TAILQ_NEXT(pool, published);
        if (pool)
            pool_mend(pool);
    }
}

/* The count of links is an attribute, so this hears of an unlink and of nothing else that goes on
 * in a busy directory. */
static void watch_link(struct pool *pool, const char *name)
{
    if (inotify < 0 && (inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) >= 0)
        loop_watch(inotify, EV_READ, links_changed, NULL);
    int number = inotify_add_watch(inotify, name, IN_ATTRIB | IN_MOVE_SELF);
    if (number == pool->link_watch)
        return;
    stop_watching_link(pool);
    pool->link_watch = number;
    if (number >= 0)
        TAILQ_INSERT_TAIL(&published, pool, published);
}

void path_close(struct pool *pool)
{
    stop_watching_link(pool);
    if (pool->directory < 0)
        return;
    empty_directory(pool);
    AUTO_FREE char *name = private_name(pool->path);
    AUTO_CLOSE int parent = openat(pool->directory, "..", O_PATH | O_CLOEXEC);
    unlinkat(parent, name, AT_REMOVEDIR);
    flock(pool->directory, LOCK_UN);
    kept_close(&pool->directory);
}

static bool set_permissions(const struct pool *pool, const char *name)
{
    const struct socket_permissions *wanted = &pool->permissions;
    return chown(name, wanted->owner, wanted->group) == 0 && chmod(name, wanted->mode) == 0;
}

/* It is bound to a name of its own, by which its connections can be told from all others. */
static bool open_socket(struct pool *pool, int slot)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    AUTO_FREE char *unique = format("%" PRIu64 ".sock", socket_cookie(fd));
    AUTO_FREE char *first_name = inside(pool, unique), *name = slot_name(pool, slot);
    if (fd < 0 || !bind_path(fd, first_name) || rename(first_name, name) != 0 ||
        !set_permissions(pool, name) || !listen_fully(fd))
        return false;
    pool_set_member(pool, slot + 1, take_fd(&fd));
    return true;
}

bool path_serve(struct pool *pool, int slot, struct failure *failure)
{
    AUTO_FREE char *name = slot_name(pool, slot);
    if (pool_socket(pool, slot) < 0 ? open_socket(pool, slot) : set_permissions(pool, name))
        return true;
    return FAIL_BECAUSE(failure, errno, "cannot listen on unix:%s: %s", pool->path,
                        errno == EPERM ? "molt's user is not in socket_group" : strerror(errno));
}

void path_copy_permissions(struct pool *pool, int slot)
{
    AUTO_FREE char *name = slot_name(pool, slot);
    struct stat status;
    if (lstat(name, &status) == 0)
        pool->permissions =
            (struct socket_permissions){status.st_uid, status.st_gid, status.st_mode & ALLPERMS};
}

bool path_publish(struct pool *pool)
{
    AUTO_FREE char *public = public_name(pool);
    if (pool->target == NO_SLOT) {
        stop_watching_link(pool);
        return !leads_to_a_slot(pool, public) || unlink(public) == 0;
    }
    AUTO_FREE char *name = slot_name(pool, pool->target), *next = inside(pool, "next.sock");
    watch_link(pool, name);
    if (same_file(public, name))
        return true;
    unlink(next);
    return !is_other_than_socket(public) && link(name, next) == 0 && rename(next, public) == 0;
}

static bool directory_exists(const struct pool *pool)
{
    struct stat status;
    return fstat(pool->directory, &status) == 0 && status.st_nlink > 0;
}

bool path_mend(struct pool *pool)
{
    AUTO_FAILURE struct failure failure = {0};
    if (!directory_exists(pool) && !claim_path(pool, &failure))
        return false;
    for (int slot = 0; slot < SLOTS; slot++) {
        if (pool->uses[slot] == UNUSED)
            continue;
        AUTO_FREE char *name = slot_name(pool, slot);
        if (is_listening(pool_socket(pool, slot)) && access(name, F_OK) == 0)
            continue;
        if (!open_socket(pool, slot))
            return false;
        pool->shut_down |= 1U << slot;
    }
    return path_publish(pool);
}

bool path_connect(struct pool *pool, struct probe_connection *connection, struct failure *failure)
{
    AUTO_FREE char *name = slot_name(pool, connection->member_index - 1);
    connection->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return (connection->fd >= 0 && connect_path(connection->fd, name)) ||
           FAIL_BECAUSE(failure, errno, "%m");
}
