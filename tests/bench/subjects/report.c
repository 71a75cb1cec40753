#include "tests/bench/subjects/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void send_report(void)
{
    struct report report = {getpid(), precise_ms()};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = getenv(REPORTS_VARIABLE);
    if (!path)
        return;
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sendto(fd, &report, sizeof report, 0, (struct sockaddr *)&address, sizeof address);
    close(fd);
}
