#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/terminal.h"
#include "tests/system/logs/chatters.h"

#define TWO_APPS                                                                                   \
    "apps = ({ name = \"a\"; command = \"echo out; echo err >&2; exec sleep 600\"; },"             \
    "        { name = \"worker\"; command = \"echo busy; exec sleep 600\"; });"

static const char *heard_so_far(int fd, struct buffer *heard)
{
    for (ssize_t got = 1; got > 0; buffer_grew(heard, got > 0 ? (size_t)got : 0))
        got = read(fd, buffer_reserve(heard, 65536), 65536);
    return heard->bytes;
}

static void check_stream(const int ends[2])
{
    CHECK(fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0);
    launch_molt((struct molt_plan){.config = TWO_APPS, .launch.out = ends[1]});
    AUTO_BUFFER struct buffer heard = {0};
    EVENTUALLY(occurrences(heard_so_far(ends[0], &heard), "\n") == 3);
    CHECK_CONTAINS(heard.bytes, "a      | out\n");
    CHECK_CONTAINS(heard.bytes, "a      | err\n");
    CHECK_CONTAINS(heard.bytes, "worker | busy\n");
    CHECK(!(fcntl(ends[1], F_GETFL) & O_NONBLOCK));

    close(ends[0]);
    MUST("restart", "worker");
    EVENTUALLY(occurrences(read_text(APP_LOG("worker")), "busy") == 2);
}

SystemTest(console, a_pipe_works_and_may_lose_its_reader)
{
    int ends[2];
    CHECK(pipe2(ends, O_CLOEXEC) == 0);
    check_stream(ends);
}

SystemTest(console, a_socket_works_and_may_lose_its_reader)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    check_stream(ends);
}

SystemTest(console, a_file_gets_no_colour_and_the_last_words)
{
    put_program("app", 1, "stop=say:goodbye");
    start_molt("apps = ({ name = \"app\"; command = \"./app\"; });");
    AWAIT_STATE("app", "running");
    stop_molt();
    CHECK_CONTAINS(molt_output(), "app | goodbye\n");
    CHECK(!contains(molt_output(), "\033"));
}

SystemTest(console, closed_descriptors_are_no_obstacle)
{
    launch_molt((struct molt_plan){.config = TWO_APPS,
                                   .launch = {.in = CLOSED, .out = CLOSED, .err = CLOSED}});
    AWAIT_STATE("worker", "running");
    CHECK_CONTAINS(MUST("logs", "worker"), "Z busy\n");
}

SystemTest(console, quiet_keeps_apps_off_it)
{
    launch_molt((struct molt_plan){.config = TWO_APPS, .arguments = WORDS("-q", "molt.conf")});
    EVENTUALLY(contains(read_text(APP_LOG("worker")), "busy"));
    stop_molt();
    CHECK(!contains(molt_output(), " | "));
}

SystemTest(console, on_a_terminal_apps_may_use_colour_and_nothing_else)
{
    write_script("app",
                 "printf '\\033[31mred\\033[2J\\033]0;title\\a\\rX\\nName? '; exec sleep 600");
    struct terminal *terminal = open_terminal();
    launch_molt((struct molt_plan){.config = "apps = ({ name = \"app\"; command = \"./app\"; });",
                                   .launch = on_terminal(terminal)});
    EVENTUALLY(contains(screen(terminal), "Name? "));
    CHECK_CONTAINS(screen(terminal), "\033[36mapp |\033[0m "
                                     "\033[31mred\\x1b[2J\\x1b]0;title\\x07\\x0dX\033[0m\r\n");
}

SystemTest(console, no_color_is_honoured)
{
    struct terminal *terminal = open_terminal();
    struct molt_plan plan = {.config = TWO_APPS, .launch = on_terminal(terminal)};
    plan.launch.env = WORDS("TERM=xterm", "NO_COLOR=1");
    launch_molt(plan);
    EVENTUALLY(contains(screen(terminal), "worker | busy"));
    CHECK(!contains(screen(terminal), "\033"));
}

SystemTest(console, an_app_cannot_forge_a_line_of_molts)
{
    write_script("app", "line='2030-01-01T00:00:00.000Z error forged'\n"
                        "printf '%s\\n\\r%s\\nx\\n%s' \"$line\" \"$line\" \"$line\"; exit 1");
    start_molt("apps = ({ name = \"app\"; command = \"./app\"; restart = \"never\";"
               "          log = { timestamps = false; }; });");
    AWAIT_STATE("app", "failed");
    stop_molt();
    const char *places[] = {molt_output(), read_text("state/logs/molt.log"), MUST("logs")};
    for (size_t i = 0; i < COUNT(places); i++) {
        CHECK_CONTAINS(places[i], "forged");
        CHECK(!contains(text("\n%s", places[i]), "\n2030") && !contains(places[i], "\r"));
    }
}

static off_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

SystemTest(console, a_100_MB_line_binary_output_and_no_reader_stall_nothing)
{
    write_script("flood", "head -c 100000000 /dev/zero | tr '\\0' x\n"
                          "head -c 3000000 /dev/urandom; echo; echo the end; exec sleep 600");
    int ends[2];
    CHECK(pipe2(ends, O_CLOEXEC) == 0);
    launch_molt((struct molt_plan){
        .config = "apps = ({ name = \"flood\"; command = \"./flood\"; log = { keep = 1; }; },"
                  "        { name = \"timed\"; command = \"sleep 600\"; ready = \"50ms\";"
                  "          recycle = { every = \"1s\"; }; });",
        .launch = {.out = ends[1], .err = ends[1]}});
    EVENTUALLY(has_suffix(VERB("logs", "-n1", "flood").out, "Z the end\n"));
    CHECK(size_of(APP_LOG("flood")) <= 10 << 20 &&
          status_number("flood", "dropped_log_lines") == 0);
    long generation = status_number("timed", "generation");
    EVENTUALLY(status_number("timed", "generation") > generation);
    MUST("stop", "flood");
    CHECK_CONTAINS(read_text("state/logs/molt.log"), "standard output is not being read");
#ifndef __SANITIZE_ADDRESS__
    CHECK(process_number(supervisor_pid(), "VmHWM") < 32L * 1024);
#endif
}
