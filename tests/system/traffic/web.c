#include "tests/system/traffic/web.h"

#include <errno.h>
#include <string.h>

PRINTF(2, 0) static void write_web_config(const char *user, const char *keys, va_list arguments)
{
    AUTO_FREE char *given = format_list(keys, arguments);
    write_config("apps = ({ name = \"web\"; source = \"app\"; watch = false; %s %s });",
                 user ? text("user = \"%s\";", user) : "", given);
}

void configure_web(const char *keys, ...)
{
    va_list arguments;
    va_start(arguments, keys);
    write_web_config(NULL, keys, arguments);
    va_end(arguments);
}

void start_web(const char *keys, ...)
{
    va_list arguments;
    va_start(arguments, keys);
    write_web_config(NULL, keys, arguments);
    va_end(arguments);
    launch_molt((struct molt_plan){0});
}

void start_web_as(enum privilege privilege, const char *keys, ...)
{
    va_list arguments;
    va_start(arguments, keys);
    write_web_config(privilege == ROOT_WITH_USER ? ordinary_user() : NULL, keys, arguments);
    va_end(arguments);
    if (privilege != AS_IT_IS) {
        write_text("journal", "");
        give_to(ordinary_user(), "journal");
        give_to(ordinary_user(), "app");
    }
    launch_molt((struct molt_plan){.launch.user = privilege == ORDINARY ? ordinary_user() : NULL});
}

const char *start_server_as(enum privilege privilege, const char *behaviour, const char *keys)
{
    const char *address = free_address();
    put_program("app/server", 1, behaviour);
    start_web_as(privilege, "command = \"./server\"; listen = [\"%s\"]; %s", address, keys);
    AWAIT_STATE("web", "running");
    return address;
}

const char *start_server(const char *behaviour, const char *keys)
{
    return start_server_as(AS_IT_IS, behaviour, keys);
}

struct outcome deploy(int version, const char *behaviour)
{
    put_program("app/server", version, behaviour);
    return VERB("reload", "web");
}

void must_deploy(int version, const char *behaviour)
{
    struct outcome outcome = deploy(version, behaviour);
    CHECK_SAYING(outcome.status == 0, "version %d was rejected: %s", version, outcome.err);
}

void await_proven(void)
{
    AWAIT_STATE("web", "running");
    EVENTUALLY(status_is("web", "last_good", status_text("web", "snapshot")));
}

void await_domains(size_t count)
{
    EVENTUALLY(status_count("web", "domains") == count);
}

int ask(const char *address, bool keep_alive)
{
    int fd = connect_to(address);
    CHECK_SAYING(fd >= 0 && http_send(fd, "/", keep_alive), "%s: %s", address, strerror(errno));
    return fd;
}

pid_t page_pid(struct page page)
{
    CHECK_CONTAINS(page.body, "pid ");
    return first_number(strstr(page.body, "pid "));
}

bool is_refused(const char *address)
{
    AUTO_CLOSE int fd = connect_to(address);
    return fd < 0 && (errno == ECONNREFUSED || errno == ENOENT);
}
