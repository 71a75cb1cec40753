#include "supervisor/state/history.h"

#include <errno.h>

#include "fs/file.h"
#include "tests/unit/state/rig.h"

static const char *history(void)
{
    history_flush();
    finish_work();
    struct buffer array = {0};
    history_read("app", &array);
    return until_test_ends(array.bytes);
}

StateTest(history, a_torn_line_is_left_out)
{
    write_text("app/history.jsonl", "{\"n\":1}\n{\"n\":2}\n{\"n\"");
    cr_assert_str_eq(history(), "[{\"n\":1},{\"n\":2}]");
}

StateTest(history, a_line_that_does_not_fit_is_lost_whole)
{
    limit_file_size(100);
    history_add("app", "1");
    history_add("app", long_value(200, 'x'));
    history_add("app", "3");
    const char *array = history();
    limit_file_size(RLIM_INFINITY);
    cr_assert_str_eq(array, "[1,3]");
}

StateTest(history, old_lines_are_dropped)
{
    for (int i = 0; i < 2000; i++)
        history_add("app", text("[%d,%s]", i, long_value(1000, 'x')));
    const char *array = history();
    cr_assert(!contains(array, "[1400,") && contains(array, "[1750,") && contains(array, "[1999,"));
}

StateTest(state_file, a_write_that_does_not_fit_leaves_the_old_file_and_says_so)
{
    limit_file_size(100);
    bool first = replace_file("state.json", "{}", 2, false);
    bool second = replace_file("state.json", long_value(200, 'x'), 200, true);
    int cause = errno;
    limit_file_size(RLIM_INFINITY);
    cr_assert(first && !second && cause == EFBIG && same_string(read_text("state.json"), "{}"));
}
