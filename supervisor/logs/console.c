#include "supervisor/logs/console.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/strings.h"
#include "base/terminal.h"
#include "base/text.h"
#include "supervisor/logs/lines.h"
#include "supervisor/logs/outlet.h"
#include "supervisor/loop/loop.h"

enum {
    /* journald cuts lines at 48 kB and reads a priority from the start of each piece. Even with
     * every byte escaped, this much stays below that. */
    JOURNAL_PIECE = 8192,
    BATCH = 64 * 1024,
};

struct stream {
    enum console_kind kind;
    struct outlet *outlet;
};

static struct stream own, apps;
static size_t name_width;
static unsigned app_count;
static bool was_dropping;

static enum console_kind classify(int fd, struct stat *status)
{
    if (fstat(fd, status) < 0 || (S_ISCHR(status->st_mode) && status->st_rdev == makedev(1, 3)))
        return CONSOLE_NONE;
    AUTO_FREE char *identity =
        format("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    if (same_string(getenv("JOURNAL_STREAM"), identity))
        return CONSOLE_JOURNAL;
    return wants_colour(fd) ? CONSOLE_COLOUR : CONSOLE_PLAIN;
}

void console_open(bool show_apps)
{
    struct stat errors = {0}, output = {0};
    own.kind = classify(STDERR_FILENO, &errors);
    apps.kind = show_apps ? classify(STDOUT_FILENO, &output) : CONSOLE_NONE;
    if (own.kind != CONSOLE_NONE && !own.outlet)
        own.outlet = outlet_new(STDERR_FILENO);
    if (apps.kind == CONSOLE_NONE || apps.outlet)
        return;
    /* One file gets one writer, which keeps lines whole and in order. */
    bool same = output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
    apps.outlet = same ? own.outlet : outlet_new(STDOUT_FILENO);
}

void console_flush(millis patience)
{
    millis deadline = monotonic_now() + 5 * patience;
    if (own.outlet)
        outlet_flush(own.outlet, patience, deadline);
    if (apps.outlet)
        outlet_flush(apps.outlet, patience, deadline);
}

enum console_kind console_own_kind(void)
{
    return own.kind;
}

void console_say(const char *lines, size_t length)
{
    if (own.kind != CONSOLE_NONE)
        outlet_add(own.outlet, lines, length, true);
}

bool console_shows_apps(void)
{
    return apps.kind != CONSOLE_NONE;
}

unsigned console_add_app(const char *name)
{
    size_t length = strlen(name);
    if (length > name_width)
        name_width = length;
    return app_count++;
}

static void add_line(struct buffer *out, const char *column, const char *line, size_t length)
{
    size_t room = apps.kind == CONSOLE_JOURNAL ? JOURNAL_PIECE : length, at = 0;
    do {
        size_t piece = piece_length(line + at, length - at, room);
        buffer_add_string(out, column);
        add_printable(out, line + at, piece, apps.kind == CONSOLE_COLOUR);
        buffer_add(out, "\n", 1);
        at += piece;
    } while (at < length);
}

bool console_show(const char *name, unsigned colour, const char *lines, size_t length)
{
    if (!console_shows_apps())
        return false;
    AUTO_BUFFER struct buffer column = {0};
    add_name_column(&column, name, name_width, colour, apps.kind == CONSOLE_COLOUR);
    AUTO_BUFFER struct buffer out = {0};
    for (size_t at = 0; at < length;) {
        size_t line = line_length(lines + at, length - at);
        add_line(&out, column.bytes, lines + at, without_return(lines + at, line));
        at += line + 1;
        if (out.length >= BATCH || at >= length) {
            outlet_add(apps.outlet, out.bytes, out.length, false);
            out.length = 0;
        }
    }
    bool before = was_dropping;
    was_dropping = outlet_dropping(apps.outlet);
    return was_dropping && !before;
}

bool console_behind(void)
{
    return console_shows_apps() && outlet_behind(apps.outlet);
}
