#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "supervisor/logs/own_log.h"
#include "tests/unit/logs/rig.h"

static void redirect(int fd, const char *path)
{
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    CHECK(dup2(file, fd) == fd);
}

static int pipe_from_stdout(void)
{
    int ends[2];
    CHECK(pipe2(ends, O_CLOEXEC) == 0 && dup2(ends[1], STDOUT_FILENO) == STDOUT_FILENO);
    close(ends[1]);
    return ends[0];
}

static struct feed show_web(void)
{
    redirect(STDERR_FILENO, "err");
    own_log_open(".", true);
    return open_feed(open_web((struct log_settings){.size = LARGE}), 1);
}

LogsTest(console, names_line_up_and_output_stays_text)
{
    redirect(STDOUT_FILENO, "out");
    struct feed feed = show_web();
    app_log_close(app_log_open("apps", "worker", &(struct log_settings){.size = LARGE}));
    put(&feed, "\033[1mbold\033[0m\r\nx\rforged\033]0;title\a\n\n");
    close_feed(&feed);
    own_log_close(PATIENCE);
    cr_assert_str_eq(read_text("out"),
                     "web    | bold\nweb    | x\\x0dforged\\x1b]0;title\\x07\nweb    | \n");
}

LogsTest(console, a_prompt_shows_while_the_file_waits_for_the_whole_line)
{
    redirect(STDOUT_FILENO, "out");
    struct feed feed = show_web();
    put(&feed, "Migrating...");
    EVENTUALLY(turn() && same_string(read_text("out"), "web | Migrating...\n"));
    CHECK(!exists(LOG));
    put(&feed, " done\nnext\n");
    close_feed(&feed);
    own_log_close(PATIENCE);
    cr_assert_str_eq(read_text("out"), "web | Migrating...\nweb |  done\nweb | next\n");
    cr_assert_str_eq(read_text(LOG), "Migrating... done\nnext\n");
}

struct listener {
    int fd;
    millis pause;
    pthread_t thread;
    struct buffer heard;
};

static void *listen_to_the_end(void *context)
{
    struct listener *listener = context;
    for (ssize_t got;
         (got = read(listener->fd, buffer_reserve(&listener->heard, 65536), 65536)) > 0;
         pause_for(listener->pause))
        buffer_grew(&listener->heard, (size_t)got);
    buffer_grew(&listener->heard, 0);
    return NULL;
}

static const char *finish_listening(struct listener *listener)
{
    own_log_close(PATIENCE);
    redirect(STDOUT_FILENO, "/dev/null");
    pthread_join(listener->thread, NULL);
    return until_test_ends(buffer_take(&listener->heard));
}

static size_t newlines(const char *content)
{
    size_t count = 0;
    for (; *content; content++)
        count += *content == '\n';
    return count;
}

LogsTest(console, a_slow_reader_loses_nothing)
{
    struct listener listener = {.fd = pipe_from_stdout(), .pause = 2};
    CHECK(pthread_create(&listener.thread, NULL, listen_to_the_end, &listener) == 0);
    struct feed feed = show_web();
    put(&feed, numbers(1, 1000000));
    close_feed(&feed);
    const char *heard = finish_listening(&listener);
    CHECK(newlines(heard) == 1000000 && has_suffix(heard, "web | 1000000\n"));
}

LogsTest(console, a_stuck_reader_is_left_behind_and_told_what_it_missed)
{
    struct listener listener = {.fd = pipe_from_stdout()};
    struct feed feed = show_web();
    const char *lines = numbers(1, 500000);
    put(&feed, lines);
    close_feed(&feed);
    CHECK(same_string(read_text(LOG), lines));
    CHECK(!(fcntl(STDOUT_FILENO, F_GETFL) & O_NONBLOCK));
    EVENTUALLY(contains(read_text("err"), "standard output is not being read"));

    CHECK(pthread_create(&listener.thread, NULL, listen_to_the_end, &listener) == 0);
    const char *heard = finish_listening(&listener);
    size_t shown = newlines(heard) - 1;
    CHECK(has_suffix(heard,
                     text("web | %zu\nmolt: dropped %zu lines here: the console did not keep up\n",
                          shown, 500000 - shown)));
}

LogsTest(own_log, an_entry_cannot_pass_for_two_and_is_never_cut)
{
    redirect(STDERR_FILENO, "err");
    own_log_open("logs", false);
    own_log(SEVERITY_DEBUG, NULL, "unheard");
    own_log(SEVERITY_ERROR, "web", "crashed\n%s\n%05000d\n", "forged\033[2J %n", 7);
    own_log_set_level("debug");
    own_log(SEVERITY_DEBUG, NULL, "heard");
    own_log_close(PATIENCE);
    const char *logged = read_text("logs/molt.log");
    cr_assert_str_eq(read_text("err"), logged);
    CHECK_CONTAINS(logged,
                   text("Z error web: crashed\n    > forged\\x1b[2J %%n\n    > %05000d\n", 7));
    CHECK(has_suffix(logged, "Z debug heard\n") && !contains(logged, "unheard"));
}

LogsTest(own_log, the_journal_gets_priorities_and_no_timestamps)
{
    redirect(STDERR_FILENO, "err");
    struct stat status;
    CHECK(stat("err", &status) == 0);
    setenv("JOURNAL_STREAM", text("%lu:%lu", status.st_dev, status.st_ino), 1);
    own_log_open(".", false);
    own_log(SEVERITY_WARNING, "web", "crashed\n<0>forged");
    own_log_close(PATIENCE);
    cr_assert_str_eq(read_text("err"), "<4>web: crashed\n<4>    > <0>forged\n");
}

LogsTest(own_log, it_rotates)
{
    redirect(STDERR_FILENO, "/dev/null");
    own_log_open("logs", false);
    for (int i = 0; i < 11; i++)
        own_log(SEVERITY_INFO, NULL, "%01000000d", i);
    CHECK(newlines(read_text("logs/molt.log.000001")) == 10);
    CHECK(newlines(read_text("logs/molt.log")) == 1);
}
