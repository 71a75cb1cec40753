#include "supervisor/state/data.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/state/draft.h"
#include "tests/unit/state/rig.h"

static struct data *open_data(void)
{
    AUTO_FREE char *error = NULL;
    struct data *data = data_open("data.jsonl", &error);
    cr_assert(data, "%s", error);
    return data;
}

static bool set(struct data *data, const char *key, const char *json, bool regardless)
{
    AUTO_JSON json_t *changes = json_pack("{ss?}", key, json);
    AUTO_FREE char *error = NULL;
    return data_write(data, changes, regardless, &error);
}

static bool set_in_draft(struct draft *draft, const char *key, const char *json)
{
    AUTO_JSON json_t *changes = json_pack("{ss?}", key, json);
    return draft_write(draft, changes);
}

/* Closes it, and gives what the next supervisor would find. */
static const char *reopened(struct data *data)
{
    data_close(data);
    finish_work();
    data = open_data();
    const char *values = until_test_ends(json_line(data_values(data)));
    data_close(data);
    return values;
}

StateTest(data, each_write_is_a_line)
{
    struct data *data = open_data();
    cr_assert(set(data, "a \"b\"", "[1, \"x\"]", false) && set(data, "c", "2", false) &&
              set(data, "c", NULL, false));
    cr_assert_str_eq(read_text("data.jsonl"),
                     "{\"a \\\"b\\\"\":\"[1, \\\"x\\\"]\"}\n{\"c\":\"2\"}\n{\"c\":null}\n");
    cr_assert_str_eq(reopened(data), "{\"a \\\"b\\\"\":\"[1, \\\"x\\\"]\"}");
}

StateTest(data, damaged_and_torn_lines_are_ignored)
{
    write_text("data.jsonl", "{\"a\":\"1\"}\nrubbish\n{\"b\":\"[\"}\n{\"c\":\"3\"}\n{\"d\":\"4\"}");
    struct data *data = open_data();
    cr_assert(set(data, "e", "5", false));
    cr_assert_str_eq(reopened(data), "{\"a\":\"1\",\"c\":\"3\",\"e\":\"5\"}");
}

StateTest(data, compaction_keeps_what_is_written_meanwhile)
{
    struct data *data = open_data();
    for (int i = 0; i < 300 && !exists("data.jsonl.compact"); i++) {
        finish_work();
        cr_assert(set(data, "large", long_value(10000, 'x'), false));
    }
    cr_assert(exists("data.jsonl.compact"));
    cr_assert(set(data, "large", NULL, false) && set(data, "meanwhile", "1", false));
    finish_work();
    cr_assert(!exists("data.jsonl.compact") && strlen(read_text("data.jsonl")) < 20000);
    cr_assert(set(data, "after", "2", false));
    cr_assert_str_eq(reopened(data), "{\"meanwhile\":\"1\",\"after\":\"2\"}");
}

StateTest(data, a_write_that_does_not_fit_leaves_no_trace)
{
    struct data *data = open_data();
    cr_assert(set(data, "a", "1", false));
    limit_file_size(100);
    bool refused = !set(data, "b", long_value(200, 'b'), false) && errno == EFBIG;
    limit_file_size(RLIM_INFINITY);
    cr_assert(refused && !json_object_get(data_values(data), "b"));
    cr_assert_str_eq(read_text("data.jsonl"), "{\"a\":\"1\"}\n");
    cr_assert(set(data, "c", "3", false));
    cr_assert_str_eq(reopened(data), "{\"a\":\"1\",\"c\":\"3\"}");
}

StateTest(data, a_write_that_counts_regardless_reaches_the_file_later)
{
    struct data *data = open_data();
    limit_file_size(4);
    bool written = set(data, "a", "1", true);
    limit_file_size(RLIM_INFINITY);
    cr_assert(!written && set(data, "b", "2", false));
    cr_assert_str_eq(reopened(data), "{\"a\":\"1\",\"b\":\"2\"}");
}

StateTest(draft, a_successor_finds_its_whole_lines_and_its_removals)
{
    struct draft *draft = draft_open(-1);
    cr_assert(set_in_draft(draft, "removed", NULL));
    for (int i = 0; i < 1000; i++)
        cr_assert(set_in_draft(draft, "a", long_value(1000, 'a')));
    cr_assert(size_of(draft_fd(draft)) < 200000 && set_in_draft(draft, "a", "1"));
    cr_assert(write_all(draft_fd(draft), "{\"torn\":\"1", 10));

    struct draft *second = draft_open(dup(draft_fd(draft)));
    cr_assert(set_in_draft(second, "b", "2"));
    struct draft *third = draft_open(dup(draft_fd(second)));
    AUTO_FREE char *changes = json_line(draft_changes(third));
    cr_assert_str_eq(changes, "{\"removed\":null,\"a\":\"1\",\"b\":\"2\"}");
    draft_close(draft);
    draft_close(second);
    draft_close(third);
}

StateTest(draft, a_write_that_does_not_fit_does_not_count)
{
    struct draft *draft = draft_open(-1);
    limit_file_size(100);
    bool written = set_in_draft(draft, "a", long_value(200, 'a'));
    limit_file_size(RLIM_INFINITY);
    cr_assert(!written && !json_object_size(draft_changes(draft)) && !size_of(draft_fd(draft)));
    draft_close(draft);
}
