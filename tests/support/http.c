#include "tests/support/http.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/address.h"
#include "base/strings.h"
#include "ipc/stream.h"
#include "tests/support/waiting.h"

/* Below the ports that the kernel gives to clients. */
enum {
    FIRST_PORT = 20000,
    PORT_COUNT = 10000,
    READ_STEP = 4096,
};

/* Tests agree through a name in the abstract namespace, which goes when its holder does. */
static bool reserve_port(unsigned port)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "molt-test-port-%u", port);
    AUTO_CLOSE int claim = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    AUTO_CLOSE int trial = patient_socket(AF_INET);
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    return bind(claim, (struct sockaddr *)&name, sizeof name) == 0 &&
           bind(trial, (struct sockaddr *)&any, sizeof any) == 0 && take_fd(&claim) >= 0;
}

unsigned free_port(void)
{
    for (unsigned tried = 0; tried < PORT_COUNT; tried++) {
        unsigned port = FIRST_PORT + ((unsigned)getpid() * 7 + tried) % PORT_COUNT;
        if (reserve_port(port))
            return port;
    }
    fail_test(__FILE__, __LINE__, "no port is free");
}

const char *free_address(void)
{
    return text("127.0.0.1:%u", free_port());
}

int patient_socket(int family)
{
    int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval limit = {.tv_sec = PATIENCE / SECOND};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    return fd;
}

int connect_to(const char *address)
{
    struct address parsed;
    AUTO_FREE char *error = NULL;
    if (!address_parse(address, &parsed, &error)) {
        errno = EINVAL;
        return -1;
    }
    AUTO_CLOSE int fd = patient_socket(parsed.path ? AF_UNIX : parsed.inet.any.sa_family);
    bool connected = parsed.path ? connect_path(fd, parsed.path)
                                 : connect(fd, &parsed.inet.any, sizeof parsed.inet) == 0;
    return connected ? take_fd(&fd) : -1;
}

bool http_send(int fd, const char *path, bool keep_alive)
{
    AUTO_FREE char *request = format("GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: %s\r\n\r\n",
                                     path, keep_alive ? "keep-alive" : "close");
    return send(fd, request, strlen(request), MSG_NOSIGNAL) == (ssize_t)strlen(request);
}

int first_number(const char *content)
{
    const char *digits = strpbrk(content, "0123456789");
    return digits ? (int)strtol(digits, NULL, 10) : -1;
}

static const char *header(const char *answer, const char *body, const char *name)
{
    const char *at = strcasestr(answer, name);
    return at && at < body ? at + strlen(name) : NULL;
}

/* Reads the page out of `answer` if that is whole. Of a chunked body it gives the first chunk. */
static bool parse_page(char *answer, bool ended, struct page *page)
{
    char *body = strstr(answer, "\r\n\r\n");
    if (!body)
        return false;
    body += strlen("\r\n\r\n");
    const char *length = header(answer, body, "\nContent-Length:");
    if (header(answer, body, "\nTransfer-Encoding: chunked")) {
        if (!has_suffix(answer, "\r\n0\r\n\r\n"))
            return false;
        size_t chunk = strtoul(body, &body, 16);
        body += strlen("\r\n");
        body[strnlen(body, chunk)] = '\0';
    } else if (length ? strlen(body) < strtoul(length, NULL, 10) : !ended) {
        return false;
    }
    *page = (struct page){
        .status = first_number(strchrnul(answer, ' ')),
        .body = body,
        .version = first_number(body),
        .last = ended || header(answer, body, "\nConnection: close") ||
                after_prefix(answer, "HTTP/1.0"),
    };
    return true;
}

static struct page no_page(const char *cause)
{
    return (struct page){.body = cause, .version = -1, .last = true};
}

struct page http_receive_into(int fd, struct buffer *storage)
{
    for (struct page page;;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(storage, READ_STEP), READ_STEP));
        if (got < 0)
            return no_page(strerror(errno));
        buffer_grew(storage, (size_t)got);
        if (storage->length && parse_page(storage->bytes, got == 0, &page))
            return page;
        if (got == 0)
            return no_page("closed without a whole answer");
    }
}

struct page http_receive(int fd)
{
    struct buffer storage = {0};
    struct page page = http_receive_into(fd, &storage);
    until_test_ends(storage.bytes);
    return page;
}

struct page http_get(const char *address, const char *path)
{
    AUTO_CLOSE int fd = connect_to(address);
    return fd >= 0 && http_send(fd, path, false) ? http_receive(fd) : no_page(strerror(errno));
}

int served_version(const char *address)
{
    struct page page = http_get(address, "/");
    return page.status == 200 ? page.version : -1;
}
