#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "supervisor/logs/own_log.h"
#include "tests/support/jobs.h"
#include "tests/unit/logs/rig.h"

LogsTest(files, rotation_falls_between_lines_and_keeps_the_newest)
{
    struct feed feed = open_feed(open_web((struct log_settings){.size = 10, .keep = 2}), 1);
    put(&feed, numbers(101, 109));
    put(&feed, "longer than a file\nend\n");
    close_feed(&feed);
    finish_work();
    cr_assert_str_eq(shell("cd apps; grep '' web.log.* web.log"),
                     "web.log.000005:109\nweb.log.000006:longer than a file\nweb.log:end\n");
}

LogsTest(files, numbering_goes_on_and_spares_apps_with_like_names)
{
    const char *others[] = {"web.log.1.log", "web.log.1.log.000001", "web.log.log.000002.gz"};
    for (size_t i = 0; i < COUNT(others); i++)
        write_text(text("apps/%s", others[i]), "another app's\n");
    write_text("apps/web.log.000041.gz", "old");
    write_text(LOG, "torn");
    struct feed feed = open_feed(open_web((struct log_settings){.size = 8, .keep = 1}), 1);
    put(&feed, "a\nnext\n");
    close_feed(&feed);
    finish_work();
    cr_assert_str_eq(read_text("apps/web.log.000042"), "torn\na\n");
    CHECK(!exists("apps/web.log.000041.gz") && count_entries("apps") == COUNT(others) + 2);
}

LogsTest(files, rotated_files_are_gzipped)
{
    struct feed feed = open_feed(
        open_web((struct log_settings){.size = 100000, .keep = 100, .compress = true}), 1);
    put(&feed, numbers(1, 100000));
    close_feed(&feed);
    finish_work();
    CHECK(count_entries("apps") == 6);
    CHECK(same_string(shell("gzip -dc apps/web.log.*.gz; cat " LOG), numbers(1, 100000)));
    cr_assert_str_eq(shell("stat -c %%a apps/* | uniq"), "600\n");
}

LogsTest(files, a_removed_moved_or_emptied_file_is_no_loss)
{
    struct app_log *log = open_web((struct log_settings){.size = 10, .keep = 1});
    struct feed feed = open_feed(log, 1);
    put(&feed, "first\n");
    remove_tree("apps");
    put(&feed, "second\n");
    move_file(LOG, "moved");
    put(&feed, "third\n");
    CHECK(truncate(LOG, 0) == 0);
    put(&feed, "fourth\n");
    close_feed(&feed);
    cr_assert_str_eq(read_text("moved"), "second\n");
    cr_assert_str_eq(read_text(LOG), "fourth\n");
    CHECK(count_entries("apps") == 1 && app_log_dropped(log) == 0);
}

static void limit_file_size(rlim_t size)
{
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size ? size : limit.rlim_max, limit.rlim_max}) ==
          0);
}

LogsTest(files, a_failed_write_leaves_no_half_line_and_is_owned_up_to)
{
    CHECK(freopen("/dev/null", "we", stderr));
    own_log_open(".", false);
    struct app_log *log = open_web((struct log_settings){.size = LARGE});
    struct feed feed = open_feed(log, 1);
    limit_file_size(1003);
    put(&feed, numbers(1000, 1299));
    put(&feed, "lost\n");
    limit_file_size(0);
    CHECK(app_log_dropped(log) == 101);
    put(&feed, "again\n");
    close_feed(&feed);
    cr_assert_str_eq(read_text(LOG), text("%smolt: dropped 101 lines here: File too large\nagain\n",
                                          numbers(1000, 1199)));
    CHECK(occurrences(read_text("molt.log"), "warning web: cannot write " LOG) == 1);
    CHECK_CONTAINS(read_text("molt.log"), "warning web: dropped 101 log lines: File too large\n");
}
