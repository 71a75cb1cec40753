#include "tests/system/dashboard/visiting.h"

#include <string.h>
#include <unistd.h>

#include "fs/file.h"

const char *address, *token;

void configure_dashboard(const char *keys, const char *others)
{
    address = address ? address : free_address();
    if (!exists("dashboard/dashboard.so"))
        copy_file(DASHBOARD, "dashboard/dashboard.so");
    write_config("apps = (%s { name = \"dashboard\"; module = \"dashboard/dashboard.so\";"
                 "  listen = [\"%s\"]; %s });",
                 others, strchr(address, ':') + 1, keys);
}

const char *ask_dashboard(const char *method)
{
    struct answer answer = call_app("dashboard", method, NULL);
    CHECK_SAYING(json_is_string(answer.result), "%s", answer.message);
    return json_string_value(answer.result);
}

void start_dashboard(const char *keys, const char *others)
{
    configure_dashboard(keys, others);
    launch_molt((struct molt_plan){0});
    AWAIT_STATE("dashboard", "running");
    token = ask_dashboard("token");
}

int begin_visit(const char *line, const char *headers)
{
    const char *host = after_prefix(headers, "Host:") ? "" : text("Host: %s\r\n", address);
    const char *request = text("%s HTTP/1.1\r\n%s%s\r\n", line, host, headers);
    int fd = connect_to(address);
    CHECK(fd >= 0 && write_all(fd, request, strlen(request)));
    return fd;
}

struct visit finish_visit(int fd)
{
    struct buffer all = {0};
    for (ssize_t got; (got = read(fd, buffer_reserve(&all, 65536), 65536)) > 0;)
        buffer_grew(&all, (size_t)got);
    close(fd);
    char *head = until_test_ends(buffer_take(&all)), *end = strstr(head, "\r\n\r\n");
    CHECK_SAYING(end, "no whole answer: %s", head);
    *end = '\0';
    return (struct visit){first_number(strchr(head, ' ')), head, end + strlen("\r\n\r\n")};
}

struct visit visit_with(const char *line, const char *headers)
{
    return finish_visit(begin_visit(line, headers));
}

const char *bearer(void)
{
    return text("Authorization: Bearer %s\r\n", token);
}

struct visit visit(const char *line)
{
    return visit_with(line, bearer());
}
