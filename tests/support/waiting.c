#include "tests/support/waiting.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "tests/support/molt.h"
#include "tests/support/processes.h"

enum {
    SHOWN_BYTES = 5000
};

void pause_for(millis duration)
{
    struct timespec left = {duration / SECOND, duration % SECOND * 1000000};
    while (nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

bool keep_waiting(millis since)
{
    millis waited = monotonic_now() - since;
    pause_for(waited < 400 ? 2 + waited / 8 : 50);
    return waited < PATIENCE;
}

/* Criterion drops a message that is not UTF-8. */
static void add_section(struct buffer *out, const char *title, const char *content)
{
    size_t length = strlen(content);
    if (!length)
        return;
    buffer_format(out, "--- %s\n", title);
    AUTO_FREE char *tail = copy_string(content + (length > SHOWN_BYTES ? length - SHOWN_BYTES : 0));
    for (char *rest = tail, *line; (line = strsep(&rest, "\n"));) {
        add_printable(out, line, strlen(line), false);
        buffer_add_string(out, *line ? "\n" : "");
    }
}

const char *diagnosis(void)
{
    struct buffer out = {0};
    if (current_molt()) {
        add_section(&out, "molt's output", molt_output());
        add_section(&out, "status", json_shown(status_of(NULL, "")));
    }
    add_section(&out, "journal", read_text(sandbox_path("journal")));
    add_section(&out, "processes", describe_descendants(getpid()));
    return until_test_ends(buffer_take(&out));
}

void fail_test(const char *file, int line, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    const char *message = until_test_ends(format_list(pattern, arguments));
    va_end(arguments);
    struct buffer out = {0};
    add_section(&out, text("%s:%d", file, line), message);
    cr_assert_fail("%s%s", (char *)until_test_ends(buffer_take(&out)), diagnosis());
    abort();
}

void check_contains(const char *file, int line, const char *whole, const char *part)
{
    if (!contains(whole, part))
        fail_test(file, line, "\"%s\" is not in:\n%s", part, whole ? whole : "(null)");
}
