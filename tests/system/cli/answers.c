/* What a verb makes of answers that a real supervisor gives only by chance. The test plays it. */
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "tests/support/harness.h"

static struct outcome answered_with(const char *lines, const char *const *arguments)
{
    remove_tree("state");
    make_directory("state");
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CHECK(bind_path(listener, "state/control.sock") && listen(listener, 1) == 0);
    struct job *job = start_verb((struct launch){0}, arguments);
    CHECK(poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, PATIENCE) == 1);
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    CHECK(stream_send_all(fd, lines, strlen(lines)));
    close_at(&fd);
    return finish_job(job);
}

SystemTest(cli, a_long_snapshot_shows_its_progress_on_standard_error)
{
    struct outcome outcome = answered_with(
        "{\"jsonrpc\":\"2.0\",\"method\":\"progress\",\"params\":{\"app\":\"a\",\"files\":10,"
        "\"total_files\":40,\"bytes\":1048576,\"total_bytes\":4194304}}\n"
        "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"name\":\"a\",\"state\":\"running\","
        "\"generation\":2}}\n",
        WORDS("reload", "a"));
    CHECK_CONTAINS(outcome.err, "snapshot: 10 of 40 files, 1MB of 4MB\n");
    CHECK(outcome.status == 0 && same_string(outcome.out, "a: running, generation 2\n"));
}

SystemTest(cli, no_whole_answer_is_an_unknown_outcome)
{
    static const char *const answers[] = {"", "{\"jsonrpc\":\"2.0\",\"id\":1,\"res", "nonsense\n"};
    for (size_t i = 0; i < COUNT(answers); i++) {
        struct outcome outcome = answered_with(answers[i], WORDS("stop", "a"));
        CHECK_CONTAINS(outcome.err, "outcome unknown");
        CHECK(outcome.status == 1);
    }
}

SystemTest(cli, a_refused_connection_shows_the_reason)
{
    struct outcome outcome = answered_with(
        "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32006,\"message\":\"too many\"}}\n",
        WORDS("status"));
    CHECK(outcome.status == 1 && same_string(outcome.err, "molt: too many\n"));
}

SystemTest(cli, status_copes_with_members_that_it_does_not_know_or_misses)
{
    struct outcome outcome =
        answered_with("{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"apps\":[ {\"later\":[{}],"
                      "\"name\":\"a\\nb\",\"state\":\"running\"} , 7 ]}}\n",
                      WORDS("status"));
    CHECK_CONTAINS(outcome.out, "a\\x0ab  running  -");
    CHECK(outcome.status == 3);
}
