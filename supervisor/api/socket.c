/* The control socket, and who is let in. */
#include <sys/resource.h>

#include "fs/file.h"
#include "supervisor/api/api.h"
#include "supervisor/control/server.h"
#include "supervisor/daemon/daemon.h"
#include "supervisor/loop/kept.h"
#include "supervisor/state/directory.h"
#include "supervisor/watch/files.h"

enum {
    MOST_CLIENTS = 4096
};

/* Clients must not use up the descriptors that restarting an app needs. */
static size_t most_clients(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur / 4 < MOST_CLIENTS ? files.rlim_cur / 4 : MOST_CLIENTS;
}

static void on_accepted(int fd, enum control_access access)
{
    struct client *client = client_open(fd, access, NULL);
    if (access != CONTROL_NONE && control_client_count() <= most_clients())
        return;
    AUTO_FREE char *why = access == CONTROL_NONE
                              ? copy_string("permission denied: this is another user's molt")
                              : format("too many clients: the limit is %zu", most_clients());
    add_error(peer_output(client->peer), slice_of(NULL),
              access == CONTROL_NONE ? RPC_DENIED : RPC_LIMIT, why);
    client_close(client);
}

static void on_socket_changed(void)
{
    if (!supervisor.shutting_down && server_mend()) {
        own_log(SEVERITY_WARNING, NULL, "the control socket was removed, and is back");
        supervisor_changed = true;
    }
}

bool open_control_socket(int inherited, char **error)
{
    static struct file_watch watch = {.changed = on_socket_changed, .warn = log_watch_warning};
    AUTO_FREE char *directory = state_path("%s", "");
    AUTO_FREE char *path = state_path("control.sock");
    if (!server_open(path, kept_claim(inherited) ? inherited : -1, on_accepted, error))
        return false;
    AUTO_STRINGS struct strings patterns = {0};
    strings_push(&patterns, glob_from(directory, "control.sock"));
    file_watch_set(&watch, &patterns);
    supervisor_changed = true;
    return true;
}
