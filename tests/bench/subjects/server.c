/* Answers each connection to BENCH_PORT with its version. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/subjects/report.h"
#include "tests/fixtures/behaviour.h"

int main(void)
{
    const char *port = getenv("BENCH_PORT");
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtol(port ? port : "0", NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, 8) < 0)
        return 1;
    send_report();
    for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(fd)) {
        char request[1024];
        if (read(fd, request, sizeof request) > 0)
            dprintf(fd, "HTTP/1.0 200 OK\r\n\r\n%s\n", stamp.version);
    }
    return 1;
}
