#include "supervisor/state/history.h"

#include <errno.h>

#include "supervisor/state/state_file.h"
#include "tests/unit/state/rig.h"

static void keep_array(void *context, const char *array)
{
    *(const char **)context = text("%s", array);
}

static const char *history(void)
{
    const char *array = NULL;
    history_read("app", keep_array, &array);
    finish_work();
    return array;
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

static int failures;

static void count_failure(const char *directory, int cause)
{
    failures += same_string(directory, "app") && cause == EFBIG;
}

StateTest(state_file, a_write_that_does_not_fit_leaves_the_old_file_and_says_so)
{
    limit_file_size(100);
    state_file_write("app", "{}", false, count_failure);
    state_file_write("app", long_value(200, 'x'), true, count_failure);
    finish_work();
    limit_file_size(RLIM_INFINITY);
    cr_assert(failures == 1 && same_string(read_text("app/state.json"), "{}"));
}
