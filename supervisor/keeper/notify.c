/* A service manager listens only to the process that it started, which is this one. */
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "supervisor/keeper/keeper.h"

void notify_service_manager(enum keeper_notice notice)
{
    static const char *const texts[] = {
        [NOTICE_READY] = "READY=1",
        [NOTICE_RELOADING] = "RELOADING=1",
        [NOTICE_STOPPING] = "STOPPING=1",
        [NOTICE_WATCHDOG] = "WATCHDOG=1",
    };
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *name = getenv("NOTIFY_SOCKET");
    if (!name || strlen(name) > sizeof address.sun_path || (size_t)notice >= COUNT(texts))
        return;
    memcpy(address.sun_path, name, strlen(name));
    if (name[0] == '@')
        address.sun_path[0] = '\0';
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    sendto(fd, texts[notice], strlen(texts[notice]), MSG_NOSIGNAL, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(name)));
}
