#include "supervisor/control/server.h"

#include <sys/socket.h>
#include <sys/stat.h>

#include "ipc/stream.h"
#include "supervisor/loop/kept.h"
#include "supervisor/loop/loop.h"

/* Without a descriptor to accept into, the listener would be ready for ever. */
#define REST ((millis)50)

static char *socket_path;
static int listener = -1;
static ino_t inode;
static gid_t control_group = NO_CONTROL_GROUP;
static struct event *watch, *rest;
static void (*on_accept)(int fd, enum control_access access);

static bool is_in_group(int fd, const struct ucred *peer)
{
    if (peer->gid == control_group)
        return true;
    socklen_t size = 0;
    getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
    AUTO_FREE gid_t *groups = allocate(size, 1);
    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0)
        return false;
    for (size_t i = 0; i < size / sizeof(gid_t); i++)
        if (groups[i] == control_group)
            return true;
    return false;
}

static enum control_access access_of(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return CONTROL_NONE;
    if (peer.uid == 0 || peer.uid == geteuid())
        return CONTROL_FULL;
    return control_group != NO_CONTROL_GROUP && is_in_group(fd, &peer) ? CONTROL_READ
                                                                       : CONTROL_NONE;
}

ON_EVENT(on_client, unused)
{
    int client = accept4(event_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client >= 0) {
        on_accept(client, access_of(client));
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
        event_del(watch);
        loop_set(rest, REST);
    }
}

ON_EVENT(on_rested, unused)
{
    event_add(watch, NULL);
}

void server_set_group(gid_t group)
{
    control_group = group;
    bool shared = group != NO_CONTROL_GROUP && chown(socket_path, (uid_t)-1, group) == 0;
    chmod(socket_path, shared ? 0660 : 0600);
}

static void adopt(int fd)
{
    loop_forget(&watch);
    kept_close(&listener);
    listener = fd;
    watch = loop_watch(fd, EV_READ, on_client, NULL);
    struct stat status;
    inode = lstat(socket_path, &status) == 0 ? status.st_ino : 0;
}

/* The path appears only once it leads to a socket that listens. */
static bool bind_anew(void)
{
    AUTO_FREE char *draft = format("%s.new", socket_path);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    unlink(draft);
    if (fd < 0 || fchmod(fd, 0600) < 0 || !bind_path(fd, draft) || listen(fd, SOMAXCONN) < 0 ||
        rename(draft, socket_path) < 0)
        return false;
    kept_add(fd);
    adopt(take_fd(&fd));
    server_set_group(control_group);
    return true;
}

bool server_open(const char *path, int inherited,
                 void (*accepted)(int fd, enum control_access access), char **error)
{
    socket_path = copy_string(path);
    on_accept = accepted;
    rest = loop_timer(on_rested, NULL);
    if (inherited >= 0)
        adopt(inherited);
    return inode || bind_anew() || FAIL(error, "cannot listen on %s: %m", path);
}

int server_fd(void)
{
    return listener;
}

bool server_mend(void)
{
    struct stat status;
    return (lstat(socket_path, &status) < 0 || status.st_ino != inode) && bind_anew();
}

void server_close(void)
{
    unlink(socket_path);
    loop_forget(&watch);
    loop_forget(&rest);
    kept_close(&listener);
}
