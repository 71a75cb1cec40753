/* What molt wrote itself, as a kill, a full disk or a user may have left it. */
#include <fcntl.h>

#include "supervisor/logs/reader.h"
#include "supervisor/state/data.h"
#include "supervisor/state/journal.h"
#include "tests/fuzz/targets.h"

void fuzz_journal(struct slice input)
{
    AUTO_FREE char *path = input_file("journal", input);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_JSON json_t *records = journal_open(fd, true);
    INSIST(records);
}

void fuzz_data(struct slice input)
{
    AUTO_FREE char *path = input_file("data.jsonl", input);
    AUTO_FREE char *error = NULL;
    struct data *data = data_open(path, &error);
    INSIST(data);
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)data_values(data), key, value)
        INSIST(value_check(slice_of(json_string_value(value)), &error));
    data_close(data);
}

void fuzz_log(struct slice input)
{
    AUTO_FREE char *path = input_file("app.log", input);
    uint64_t lines = 3;
    struct log_reader *reader = log_reader_open(path, &(struct strings){0}, &lines);
    for (struct log_line line; log_reader_next(reader, &line);)
        INSIST(line.length <= input.length);
    free(log_reader_error(reader));
    log_reader_close(reader);
}
