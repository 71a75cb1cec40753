/* The `logs` method, for those who cannot open the files, such as a module of another user. */
#include "base/text.h"
#include "fs/file.h"
#include "supervisor/logs/lines.h"
#include "supervisor/logs/reader.h"
#include "supervisor/loop/work.h"
#include "supervisor/state/directory.h"
#include "supervisor/wiring/clients.h"

enum {
    USUAL_LINES = 100,
    /* Together these keep an answer within a message's limit, whatever the lines hold. */
    MOST_LINES = 1000,
    LONGEST_SHOWN = 2000,
};

struct reading {
    struct request *request;
    char *path;
    uint64_t lines;
    struct buffer array;
};

static void add_line(struct buffer *array, const struct log_line *line)
{
    size_t whole = without_return(line->bytes, line->length);
    size_t length = whole > LONGEST_SHOWN ? piece_length(line->bytes, whole, LONGEST_SHOWN) : whole;
    AUTO_BUFFER struct buffer shown = {0};
    add_printable(&shown, line->bytes, length, false);
    buffer_add_string(&shown, length < whole ? "..." : "");
    buffer_add_string(array, array->length > 1 ? "," : "");
    add_json_string(array, shown.bytes, shown.length);
}

static void read_lines(void *context)
{
    struct reading *reading = context;
    AUTO_FREE char *directory = path_directory(reading->path);
    AUTO_STRINGS struct strings entries = {0};
    list_directory(directory, &entries);
    struct log_reader *reader = log_reader_open(reading->path, &entries, &reading->lines);
    buffer_add_string(&reading->array, "[");
    for (struct log_line line; reading->lines-- && log_reader_next(reader, &line);)
        add_line(&reading->array, &line);
    buffer_add_string(&reading->array, "]");
    log_reader_close(reader);
}

static void deliver_lines(void *context)
{
    struct reading *reading = context;
    request_answer(reading->request, (struct slice){reading->array.bytes, reading->array.length});
    buffer_free(&reading->array);
    free(reading->path);
    free(reading);
}

void method_logs(struct ask *ask)
{
    static struct lane lane;
    int64_t lines = USUAL_LINES;
    struct slice wanted = value_member(ask->params, "lines");
    if (wanted.bytes && (!value_integer(wanted, &lines) || lines < 1 || lines > MOST_LINES)) {
        request_fail(ask->request, RPC_INVALID_PARAMS, "\"lines\" must be from 1 to %d",
                     MOST_LINES);
        return;
    }
    struct reading *reading = NEW(struct reading);
    reading->request = ask->request;
    reading->path = state_path("logs/apps/%s.log", ask->io->name);
    reading->lines = (uint64_t)lines;
    work_submit(&lane, read_lines, deliver_lines, reading);
}
