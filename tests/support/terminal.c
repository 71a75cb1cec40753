#include "tests/support/terminal.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "fs/file.h"
#include "tests/support/waiting.h"

enum {
    MOST_SHOWN = 1024 * 1024
};

struct terminal *open_terminal(void)
{
    struct terminal *terminal = until_test_ends(NEW(struct terminal));
    terminal->keyboard = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    CHECK(terminal->keyboard >= 0 && unlockpt(terminal->keyboard) == 0);
    terminal->device = open(ptsname(terminal->keyboard), O_RDWR | O_NOCTTY | O_CLOEXEC);
    CHECK(terminal->device >= 0);
    terminal->shown.bytes = until_test_ends(allocate(MOST_SHOWN + 1, 1));
    return terminal;
}

struct launch on_terminal(const struct terminal *terminal)
{
    static const char *const env[] = {"TERM=xterm", NULL};
    int fd = terminal->device;
    return (struct launch){.in = fd, .out = fd, .err = fd, .terminal = true, .env = env};
}

void type_keys(const struct terminal *terminal, const char *keys)
{
    CHECK(write_all(terminal->keyboard, keys, strlen(keys)));
}

const char *screen(struct terminal *terminal)
{
    struct buffer *shown = &terminal->shown;
    for (ssize_t got; (got = read(terminal->keyboard, shown->bytes + shown->length,
                                  MOST_SHOWN - shown->length)) > 0;)
        shown->length += (size_t)got;
    return shown->bytes;
}

void hang_up(struct terminal *terminal)
{
    close_at(&terminal->keyboard);
    close_at(&terminal->device);
}
