#include "supervisor/state/history.h"

#include "fs/file.h"
#include "ipc/message.h"
#include "supervisor/loop/work.h"
#include "supervisor/state/append_log.h"

enum {
    /* At this size the history becomes the older of its two files. */
    HISTORY_SIZE = 256 << 10,
};

static const char *const history_files[] = {"history.old.jsonl", "history.jsonl"};

struct lane history_lane;
static struct strings unwritten; /* a directory, its line, and so on */

void history_add(const char *directory, const char *line)
{
    strings_add(&unwritten, directory);
    strings_push(&unwritten, format("%s\n", line));
}

static void append_line(const char *directory, const char *line)
{
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    AUTO_FREE char *path = path_from(directory, history_files[1]);
    AUTO_CLOSE int fd = open(path, flags, 0600);
    if (fd < 0 && make_directories(directory, 0700))
        fd = open(path, flags, 0600);
    off_t size = lseek(fd, 0, SEEK_END);
    struct append_log log = {.fd = fd, .length = (size_t)size};
    if (size >= 0 && append_log_add(&log, line, strlen(line)) && size >= HISTORY_SIZE) {
        AUTO_FREE char *older = path_from(directory, history_files[0]);
        rename(path, older);
    }
}

static void append_lines(void *context)
{
    const struct strings *batch = context;
    for (size_t i = 0; i < batch->count; i += 2)
        append_line(batch->items[i], batch->items[i + 1]);
}

static void free_batch(void *batch)
{
    strings_free(batch);
    free(batch);
}

void history_flush(void)
{
    if (!unwritten.count)
        return;
    struct strings *batch = NEW(struct strings);
    *batch = unwritten;
    unwritten = (struct strings){0};
    work_submit(&history_lane, append_lines, free_batch, batch);
}

void history_read(const char *directory, struct buffer *out)
{
    open_array(out, NULL);
    for (size_t i = 0; i < COUNT(history_files); i++) {
        AUTO_FREE char *path = path_from(directory, history_files[i]);
        AUTO_BUFFER struct buffer text = {0};
        read_file(AT_FDCWD, path, 4 * HISTORY_SIZE, &text);
        for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));) {
            AUTO_FREE char *torn = NULL;
            if (value_check(slice_of(line), &torn))
                add_raw_member(out, NULL, line);
        }
    }
    close_array(out);
}
