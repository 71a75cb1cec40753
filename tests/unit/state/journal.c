#include "supervisor/state/journal.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fs/file.h"
#include "tests/unit/state/rig.h"

static int fd;
static struct journal_record a, b;

static json_t *inherit(const char *bytes, size_t length)
{
    fd = memfd_create("inherited", MFD_CLOEXEC);
    cr_assert(write_all(fd, bytes, length));
    return journal_open(fd, true);
}

static const char *content(void)
{
    struct buffer bytes = {0};
    cr_assert(read_start(fd, SIZE_MAX, &bytes));
    return until_test_ends(buffer_take(&bytes));
}

static void begin(void)
{
    fd = memfd_create("placeholder", MFD_CLOEXEC);
    AUTO_JSON json_t *found = journal_open(fd, false);
    cr_assert(json_is_object(found) && !json_object_size(found));
}

static bool commit(struct journal_record *record, const char *name, const char *json)
{
    journal_put(record, name, json);
    return journal_commit();
}

StateTest(journal, the_last_line_of_a_name_counts)
{
    begin();
    cr_assert(commit(&a, "a", "1") && commit(&b, "b", "2"));
    cr_assert(commit(&a, "a", "{\"x\": 3}") && commit(&b, "b", NULL));
    cr_assert_str_eq(content(), "a 1\nb 2\na {\"x\": 3}\nb \n");
    AUTO_JSON json_t *found = journal_open(fd, true);
    cr_assert(json_object_size(found) == 1);
    cr_assert_str_eq(string_member(found, "a"), "{\"x\": 3}");
}

StateTest(journal, a_torn_line_is_ignored_and_cut_off)
{
    static const char torn[] = "a 1\nb {\"much longer than what follows";
    AUTO_JSON json_t *found = inherit(torn, strlen(torn));
    cr_assert(json_object_size(found) == 1);
    cr_assert(commit(&a, "a", "2"));
    cr_assert_str_eq(content(), "a 1\na 2\n");
}

StateTest(journal, an_unfinished_commit_is_ignored_and_cut_off)
{
    static const char unfinished[] = "a 1\n\0 2\nb 2\nc 2\n";
    AUTO_JSON json_t *found = inherit(unfinished, sizeof unfinished - 1);
    cr_assert(json_object_size(found) == 1 && same_string(string_member(found, "a"), "1"));
    cr_assert(commit(&a, "a", "3"));
    cr_assert_str_eq(content(), "a 1\na 3\n");
}

StateTest(journal, a_kill_in_the_middle_of_a_commit_leaves_none_of_it)
{
    begin();
    cr_assert(commit(&a, "a", "1"));
    pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, _exit);
        limit_file_size(100);
        journal_put(&a, "a", "2");
        _exit(commit(&b, "b", long_value(200, 'b')));
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == SIGXFSZ);
    cr_assert(size_of(fd) == 100);
    AUTO_JSON json_t *found = journal_open(fd, true);
    cr_assert(json_object_size(found) == 1 && same_string(string_member(found, "a"), "1"));
}

StateTest(journal, compaction_bounds_it_and_keeps_quiet_records)
{
    begin();
    cr_assert(commit(&a, "a", "\"written once\""));
    for (int i = 0; i < 2000; i++)
        cr_assert(commit(&b, "b", long_value(1000, (char)('a' + i % 26))) && size_of(fd) < 200000);
    AUTO_JSON json_t *found = journal_open(fd, true);
    cr_assert_str_eq(string_member(found, "a"), "\"written once\"");
    cr_assert_str_eq(string_member(found, "b"), long_value(1000, 'a' + 1999 % 26));
}

StateTest(journal, commits_succeed_under_a_file_size_limit_that_the_live_records_fit)
{
    begin();
    limit_file_size(5000);
    bool good = commit(&a, "a", "\"written once\"");
    for (int i = 0; i < 26; i++) {
        const char *value = long_value(1000, (char)('a' + i));
        good &= commit(&b, "b", value) && has_suffix(content(), text("b %s\n", value));
    }
    limit_file_size(RLIM_INFINITY);
    cr_assert(good);
    AUTO_JSON json_t *found = journal_open(fd, true);
    cr_assert_str_eq(string_member(found, "a"), "\"written once\"");
}

StateTest(journal, a_commit_that_cannot_fit_leaves_the_last_one_and_is_tried_again)
{
    static struct journal_record quiet;
    begin();
    cr_assert(commit(&quiet, "quiet", "0") && commit(&a, "a", "1"));
    const char *large = long_value(10000, 'b');
    size_t heap = mallinfo2().uordblks + mallinfo2().hblkhd;
    limit_file_size(5000);
    journal_put(&a, "a", NULL);
    bool refused = true;
    for (int i = 0; i < 1000; i++)
        refused &= !commit(&b, "b", large) && errno == EFBIG;
    refused &= !journal_commit();
    limit_file_size(RLIM_INFINITY);
    cr_assert(refused);
    cr_assert(mallinfo2().uordblks + mallinfo2().hblkhd < heap + (1 << 20));
    cr_assert_str_eq(content(), "quiet 0\na 1\n");

    cr_assert(journal_commit() && commit(&a, "a", "2"));
    cr_assert_str_eq(content(), text("quiet 0\nb %s\na 2\n", large));
}
