/* Methods that tell what has happened. `logs` is for those who cannot open the files. */
#include "base/text.h"
#include "fs/file.h"
#include "supervisor/api/methods.h"
#include "supervisor/logs/lines.h"
#include "supervisor/logs/reader.h"
#include "supervisor/loop/work.h"
#include "supervisor/state/directory.h"
#include "supervisor/state/history.h"
#include "supervisor/world/control.h"

enum {
    USUAL_LINES = 100,
    /* Together these keep an answer within a message's limit, whatever the lines hold. */
    MOST_LINES = 1000,
    LONGEST_SHOWN = 2000,
};

struct log_job {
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
    begin_member(array, NULL);
    add_json_string(array, shown.bytes, shown.length);
}

static void read_lines(void *context)
{
    struct log_job *job = context;
    AUTO_FREE char *directory = path_directory(job->path);
    AUTO_STRINGS struct strings entries = {0};
    list_directory(directory, &entries);
    struct log_reader *reader = log_reader_open(job->path, &entries, &job->lines);
    open_array(&job->array, NULL);
    for (struct log_line line; job->lines-- && log_reader_next(reader, &line);)
        add_line(&job->array, &line);
    close_array(&job->array);
    log_reader_close(reader);
}

static void deliver_lines(void *context)
{
    struct log_job *job = context;
    request_answer(job->request, (struct slice){job->array.bytes, job->array.length});
    buffer_free(&job->array);
    free(job->path);
    free(job);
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
    struct log_job *job = NEW(struct log_job);
    job->request = rpc->request;
    job->path = state_path("logs/apps/%s.log", rpc->app->settings->name);
    job->lines = (uint64_t)lines;
    work_submit(&lane, read_lines, deliver_lines, job);
}

static void on_history(void *request, const char *array)
{
    request_answer(request, slice_of(array));
}

void method_history(struct rpc *rpc)
{
    AUTO_FREE char *directory = app_directory(rpc->app);
    tell_events();
    history_read(directory, on_history, rpc->request);
}

void method_events(struct rpc *rpc)
{
    subscribe(rpc->client, rpc->app ? rpc->app->settings->name : NULL);
    request_answer(rpc->request, slice_of(NULL));
}
