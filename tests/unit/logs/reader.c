#include <unistd.h>

#include "fs/file.h"
#include "supervisor/logs/merge.h"
#include "tests/support/jobs.h"
#include "tests/unit/logs/rig.h"

#define ALL UINT64_MAX

static struct log_reader *open_reader(const char *path, uint64_t lines)
{
    AUTO_STRINGS struct strings entries = {0};
    list_directory("apps", &entries);
    return log_reader_open(path, &entries, &lines);
}

static const char *rest_of(struct log_reader *reader)
{
    struct buffer lines = {0};
    for (struct log_line line; log_reader_next(reader, &line);)
        buffer_add(&lines, line.bytes, line.length + 1);
    return until_test_ends(buffer_take(&lines));
}

LogsTest(reader, any_number_of_last_lines_across_plain_and_compressed_files)
{
    shell("mkdir apps; cd apps; seq 1 9000 | gzip > web.log.000007.gz; seq 9001 18000 > "
          "web.log.000008; gzip -k web.log.000008; : > web.log.000009; seq 18001 18010 > web.log; "
          "printf half >> web.log");
    const unsigned counts[] = {0, 1, 9, 10, 11, 5000, 9010, 9011, 18009, 18010, 99999};
    for (size_t i = 0; i < COUNT(counts); i++) {
        struct log_reader *reader = open_reader(LOG, counts[i]);
        unsigned first = counts[i] > 18010 ? 1 : 18011 - counts[i];
        CHECK_SAYING(same_string(rest_of(reader), numbers(first, 18010)), "%u lines", counts[i]);
        CHECK(!log_reader_error(reader));
        log_reader_close(reader);
    }
}

LogsTest(reader, the_end_of_a_huge_file_is_found_without_reading_it)
{
    shell("mkdir apps; truncate -s 1T " LOG "; printf '\\na\\nb\\n' >> " LOG);
    struct log_reader *reader = open_reader(LOG, 2);
    cr_assert_str_eq(rest_of(reader), "a\nb\n");
    log_reader_close(reader);
}

static void follow_at_random(struct log_settings settings, unsigned most_at_once)
{
    struct log_reader *reader = open_reader(LOG, 0);
    struct feed feed = open_feed(open_web(settings), 1);
    unsigned seed = 2;
    for (unsigned first = 1000, last; first < 2500; first = last + 1) {
        last = first + (unsigned)rand_r(&seed) % most_at_once;
        put(&feed, numbers(first, last));
        cr_assert_str_eq(rest_of(reader), numbers(first, last));
        CHECK(!log_reader_error(reader));
    }
    close_feed(&feed);
    log_reader_close(reader);
}

LogsTest(reader, following_misses_nothing_while_files_rotate_and_are_compressed)
{
    follow_at_random((struct log_settings){.size = 200, .keep = 6, .compress = true}, 150);
}

LogsTest(reader, following_repeats_nothing_when_no_old_file_is_kept)
{
    follow_at_random((struct log_settings){.size = 200}, 30);
}

LogsTest(reader, following_outlives_truncation_and_removal)
{
    shell("mkdir apps; echo old > " LOG ".000050; printf 'one\\nhalf' > " LOG);
    struct log_reader *reader = open_reader(LOG, 1);
    cr_assert_str_eq(rest_of(reader), "one\n");
    shell("truncate -s 4 " LOG "; echo two >> " LOG);
    cr_assert_str_eq(rest_of(reader), "two\n");
    write_text(LOG, "3\n");
    cr_assert_str_eq(rest_of(reader), "3\n");
    remove_tree("apps");
    cr_assert_str_eq(rest_of(reader), "");
    write_text(LOG ".000001", "4\n");
    write_text(LOG, "5\n");
    cr_assert_str_eq(rest_of(reader), "4\n5\n");
    log_reader_close(reader);
}

LogsTest(reader, lines_that_cannot_be_had_are_mentioned)
{
    write_text(LOG, "1\n");
    struct log_reader *reader = open_reader(LOG, ALL);
    shell("rm " LOG "; echo 3 > " LOG ".000003; echo 4 > " LOG);
    cr_assert_str_eq(rest_of(reader), "1\n3\n4\n");
    CHECK_CONTAINS(until_test_ends(log_reader_error(reader)), "deleted before it could be read");
    shell("mv " LOG " " LOG ".000004; seq 999 | gzip | head -c 99 > " LOG
          ".000005.gz; echo 6 >" LOG);
    CHECK(has_suffix(rest_of(reader), "6\n"));
    CHECK_CONTAINS(until_test_ends(log_reader_error(reader)), "damaged");
    log_reader_close(reader);
}

static void take_last_letter(const struct log_source *source, void *letters)
{
    buffer_add(letters, source->line.bytes + source->line.length - 1, 1);
}

LogsTest(reader, logs_merge_by_time_and_an_entry_stays_together)
{
    write_text("apps/1.log", "2030-01-01T00:00:02.000Z d\n2030-01-01T00:00:05.000Z g\n");
    write_text("apps/2.log", "2030-01-01T00:00:01.000Z b\n    > c\n2030-01-01T00:00:04.000Z f\n");
    write_text("apps/3.log", "{\"time\":\"2030-01-01T00:00:03.000Z\" e\n");
    shell("echo a > apps/4.log; touch -d 2020-01-01 apps/4.log");
    struct log_source sources[5];
    for (size_t i = 0; i < COUNT(sources); i++)
        sources[i] = (struct log_source){.reader = open_reader(text("apps/%zu.log", i), ALL),
                                         .allowance = ALL};
    AUTO_BUFFER struct buffer letters = {0};
    log_merge(sources, COUNT(sources), take_last_letter, &letters);
    cr_assert_str_eq(letters.bytes, "abcdefg");
    for (size_t i = 0; i < COUNT(sources); i++)
        log_reader_close(sources[i].reader);
}
