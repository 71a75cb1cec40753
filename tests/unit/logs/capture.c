#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/timestamp.h"
#include "supervisor/loop/loop.h"
#include "tests/support/status.h"
#include "tests/unit/logs/rig.h"

static const struct log_settings bare = {.size = LARGE};

static const char *repeated(char byte, size_t count)
{
    return memset(until_test_ends(allocate(count + 1, 1)), byte, count);
}

LogsTest(capture, a_silent_app_costs_no_file_and_no_timer)
{
    int before = event_base_get_num_events(loop_base(), EVENT_BASE_COUNT_ADDED);
    struct app_log *log = app_log_open("apps", "web", &bare);
    struct feed feed = open_feed(log, 1);
    turn();
    CHECK(event_base_get_num_events(loop_base(), EVENT_BASE_COUNT_ADDED) == before + 1);
    cr_assert_str_eq(until_test_ends(capture_tail(feed.capture)), "");
    close_feed(&feed);
    app_log_close(log);
    CHECK(!exists("apps"));
}

LogsTest(capture, lines_are_private_and_have_a_timestamp)
{
    umask(0);
    struct feed feed =
        open_feed(open_web((struct log_settings){.size = LARGE, .timestamps = true}), 1);
    struct label before = timestamp_now();
    put(&feed, "one\n\n");
    const char *content = read_text(LOG);
    CHECK(starts_with_timestamp(content, strlen(content)));
    CHECK(strcmp(content, before.text) >= 0);
    cr_assert_str_eq(content, text("%.24s one\n%.24s \n", content, content));
    struct stat file, directory;
    CHECK(stat(LOG, &file) == 0 && stat("apps", &directory) == 0);
    CHECK((file.st_mode & 0777) == 0600 && (directory.st_mode & 0777) == 0700);
    close_feed(&feed);
}

LogsTest(capture, lines_of_two_domains_never_mix)
{
    struct app_log *log = open_web(bare);
    struct feed first = open_feed(log, 1), second = open_feed(log, 2);
    put(&first, "a1\na2 begins");
    put(&second, "b1 begins");
    put(&first, " and ends\na3 never ends");
    put(&second, " and ends\n");
    close_feed(&first);
    close_feed(&second);
    cr_assert_str_eq(read_text(LOG), "a1\na2 begins and ends\nb1 begins and ends\na3 never ends\n");
}

LogsTest(capture, any_bytes_in_any_pieces_reach_the_file_unchanged)
{
    unsigned seed = 1;
    AUTO_BUFFER struct buffer output = {0};
    while (output.length < 2000000)
        buffer_add(&output, &(char){(char)(rand_r(&seed) >> 8)}, 1);
    buffer_add_string(&output, "\n");
    struct feed feed = open_feed(open_web(bare), 1);
    for (size_t at = 0, piece; at < output.length; at += piece) {
        piece = 1 + (size_t)rand_r(&seed) % (rand_r(&seed) % 4 ? 300 : 100000);
        piece = piece < output.length - at ? piece : output.length - at;
        put_bytes(&feed, output.bytes + at, piece);
    }
    close_feed(&feed);
    struct buffer logged = read_bytes(LOG);
    CHECK(logged.length == output.length && !memcmp(logged.bytes, output.bytes, output.length));
}

LogsTest(capture, only_a_line_past_the_longest_is_split_and_never_inside_a_character)
{
    const char *longest = repeated('x', LONGEST_LINE);
    struct feed feed = open_feed(open_web(bare), 1);
    put(&feed, text("%s\n%sy\n%s€z\n", longest, longest, longest + 1));
    close_feed(&feed);
    CHECK(same_string(read_text(LOG), text("%s\n%s\ny\n%s\n€z\n", longest, longest, longest + 1)));
}

LogsTest(capture, json_lines_are_json_whatever_the_app_prints)
{
    struct feed feed = open_feed(
        open_web((struct log_settings){.size = LARGE, .timestamps = true, .format = LOG_JSON}), 7);
    put(&feed, "\"},{\\ \xff\t€\r\n");
    close_feed(&feed);
    json_t *record = json_parsed(read_text(LOG));
    cr_assert_str_eq(string_member(record, "line"), "\"},{\\ \xef\xbf\xbd\t€");
    cr_assert_str_eq(string_member(record, "app"), "web");
    CHECK(integer_member(record, "domain") == 7);
    CHECK(strlen(string_member(record, "time")) == TIMESTAMP_LENGTH);
}

LogsTest(capture, the_tail_is_short_printable_and_up_to_date)
{
    struct feed feed = open_feed(open_web(bare), 1);
    put(&feed, numbers(1, 5000));
    static const char last[] = "\033[31mred\033[2J\0\r\nPassword:";
    CHECK(write(feed.fd, last, sizeof last - 1) > 0);
    cr_assert_str_eq(until_test_ends(capture_tail(feed.capture)),
                     text("%sred\\x1b[2J\\x00\nPassword:", numbers(4983, 5000)));
    close_feed(&feed);
}

LogsTest(capture, a_pipe_with_no_writer_is_left_alone)
{
    int before = event_base_get_num_events(loop_base(), EVENT_BASE_COUNT_ADDED);
    struct feed feed = open_feed(open_web(bare), 1);
    put(&feed, "last words");
    close_at(&feed.fd);
    turn();
    CHECK(event_base_get_num_events(loop_base(), EVENT_BASE_COUNT_ADDED) == before);
    cr_assert_str_eq(read_text(LOG), "last words\n");
    close_feed(&feed);
}

LogsTest(capture, a_successor_goes_on_in_the_middle_of_a_line)
{
    struct app_log *log = open_web(bare);
    /* The predecessor exits without closing it. */
    static struct feed feed;
    feed = open_feed(log, 1);
    static const char before[] = "one\ntw\xff\0", all[] = "one\ntw\xff\0o\n";
    put_bytes(&feed, before, sizeof before - 1);
    AUTO_BUFFER struct buffer saved = {0};
    capture_save(&saved, NULL, feed.capture, true);
    capture_stop(feed.capture);
    CHECK(write(feed.fd, "o\n", 2) == 2);
    turn();
    cr_assert_str_eq(read_text(LOG), "one\n");

    struct capture *successor = capture_resume(log, json_parsed(saved.bytes), 1);
    cr_assert_str_eq(until_test_ends(capture_tail(successor)), "one\ntw\\xff\\x00o");
    capture_close(successor);
    struct buffer logged = read_bytes(LOG);
    CHECK(logged.length == sizeof all - 1 && !memcmp(logged.bytes, all, logged.length));
    CHECK(!capture_resume(log, json_parsed(saved.bytes), 1));
}
