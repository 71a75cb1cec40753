/* Methods that tell what has happened. `logs` is for those who cannot open the files. */
#include "base/text.h"
#include "fs/file.h"
#include "supervisor/api/methods.h"
#include "supervisor/logs/lines.h"
#include "supervisor/logs/reader.h"
#include "supervisor/loop/work.h"
#include "supervisor/state/directory.h"
#include "supervisor/state/history.h"
#include "supervisor/world/exports.h"

enum {
    USUAL_LINES = 100,
    /* Together these keep an answer within a message's limit, whatever the lines hold. */
    MOST_LINES = 1000,
    LONGEST_SHOWN = 2000,
};

static void add_line(struct buffer *array, const struct log_line *line)
{
    size_t whole = without_return(line->bytes, line->length);
    size_t length = whole > LONGEST_SHOWN ? piece_length(line->bytes, whole, LONGEST_SHOWN) : whole;
    AUTO_BUFFER struct buffer shown = {0};
    add_printable(&shown, line->bytes, length, false);
    buffer_add_string(&shown, length < whole ? "..." : "");
    begin_member(array, NULL);
    add_json_string(array, shown.bytes, shown.length);
}

static void read_lines(void *context)
{
    struct slow_answer *answer = context;
    AUTO_FREE char *path = state_path("logs/apps/%s.log", answer->settings->name);
    AUTO_FREE char *directory = path_directory(path);
    AUTO_STRINGS struct strings entries = {0};
    list_directory(directory, &entries);
    struct log_reader *reader = log_reader_open(path, &entries, &answer->lines);
    open_array(&answer->text, NULL);
    for (struct log_line line; answer->lines-- && log_reader_next(reader, &line);)
        add_line(&answer->text, &line);
    close_array(&answer->text);
    log_reader_close(reader);
}

void method_logs(struct rpc *rpc)
{
    static struct lane lane;
    int64_t lines = USUAL_LINES;
    struct slice wanted = parameter(rpc, "lines");
    if (wanted.bytes && (!value_integer(wanted, &lines) || lines < 1 || lines > MOST_LINES)) {
        request_fail(rpc->request, RPC_INVALID_PARAMS, "\"lines\" must be from 1 to %d",
                     MOST_LINES);
        return;
    }
    answer_off_loop(rpc, &lane, read_lines, (struct slow_answer){.lines = (uint64_t)lines});
}

static void read_history(void *context)
{
    struct slow_answer *answer = context;
    AUTO_FREE char *directory = state_path("apps/%s", answer->settings->name);
    history_read(directory, &answer->text);
}

void method_history(struct rpc *rpc)
{
    tell_events();
    answer_off_loop(rpc, &history_lane, read_history, (struct slow_answer){0});
}

void method_events(struct rpc *rpc)
{
    subscribe(rpc->client, rpc->app ? rpc->app->settings->name : NULL);
    request_answer(rpc->request, slice_of(NULL));
}
