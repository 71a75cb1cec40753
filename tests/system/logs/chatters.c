#include "tests/system/logs/chatters.h"

#include <stdio.h>

#include "base/timestamp.h"

void start_chatter(const char *settings)
{
    launch_molt((struct molt_plan){
        .config = text("apps = ({ name = \"chat\"; command = \"%s\"; ready = \"100ms\"; %s });",
                       fixture("chatter"), settings),
        .arguments = WORDS("--quiet", "molt.conf")});
    AWAIT_STATE("chat", "running");
}

struct chatter {
    long pid, lines;
    bool done;
};

static void check_line(struct chatter *chatter, const char *line)
{
    char expected[64];
    snprintf(expected, sizeof expected, " %ld of a chatter", ++chatter->lines);
    CHECK(!chatter->done);
    chatter->done = same_string(line, " done");
    CHECK_SAYING(chatter->done || same_string(line, expected), "%ld said \"%s\", not \"%s\"",
                 chatter->pid, line, expected);
}

size_t check_chatters(const char *lines)
{
    struct chatter chatters[16] = {0};
    size_t count = 0;
    char *rest = until_test_ends(copy_string(lines));
    for (char *line; (line = strsep(&rest, "\n")) && rest;) {
        if (starts_with_timestamp(line, strlen(line)))
            line += TIMESTAMP_LENGTH;
        long pid = strtol(line, &line, 10);
        size_t at = 0;
        while (at < count && chatters[at].pid != pid)
            at++;
        CHECK(at < COUNT(chatters));
        count += at == count;
        chatters[at].pid = pid;
        check_line(&chatters[at], line);
    }
    for (size_t at = 0; at < count; at++)
        CHECK_SAYING(chatters[at].done, "the end of %ld is missing", chatters[at].pid);
    return count;
}
