#include "supervisor/state/data.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "ipc/message.h"
#include "supervisor/loop/work.h"

enum {
    /* The log is rewritten once it is this much longer than a few copies of its content. */
    SLACK = 1 << 20,
    FILE_LIMIT = 512 << 20,
};

struct data {
    char *path;
    int fd;
    json_t *values;
    size_t size; /* counted against DATA_LIMIT */
    size_t file_size;
    bool stale; /* the file is torn, or lacks something */
    bool syncing, unsynced, closed;
    struct lane lane;
};

static size_t weight(const char *key, const json_t *value)
{
    return json_is_string(value) ? strlen(key) + json_string_length(value) : 0;
}

static void apply(struct data *data, json_t *changes)
{
    const char *key;
    json_t *value;
    json_object_foreach (changes, key, value) {
        data->size += weight(key, value) - weight(key, json_object_get(data->values, key));
        if (json_is_string(value))
            json_object_set(data->values, key, value);
        else
            json_object_del(data->values, key);
    }
}

/* Values go into answers as they are, so one that someone has edited must still be JSON. */
static bool is_sound(json_t *changes)
{
    const char *key;
    const json_t *value;
    AUTO_FREE char *error = NULL;
    json_object_foreach (changes, key, value)
        if (json_is_string(value) && !value_check(slice_of(json_string_value(value)), &error))
            return false;
    return true;
}

struct data *data_open(const char *path, char **error)
{
    AUTO_BUFFER struct buffer log = {0};
    if (!read_file(AT_FDCWD, path, FILE_LIMIT, &log) && errno != ENOENT) {
        set_error(error, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    struct data *data = NEW(struct data);
    *data = (struct data){
        .path = copy_string(path), .fd = -1, .values = json_object(), .file_size = log.length};
    /* Steady writes keep it busy for ever, and the kernel goes on with what has been written. */
    data->lane.dispensable = true;
    size_t start = 0;
    for (char *end;
         start < log.length && (end = memchr(log.bytes + start, '\n', log.length - start));) {
        size_t length = (size_t)(end - log.bytes) - start;
        AUTO_JSON json_t *changes = json_loadb(log.bytes + start, length, 0, NULL);
        if (is_sound(changes))
            apply(data, changes);
        start += length + 1;
    }
    data->stale = start < log.length;
    return data;
}

void data_close(struct data *data)
{
    if (!data)
        return;
    data->closed = true;
    if (data->syncing)
        return;
    close_at(&data->fd);
    json_decref(data->values);
    free(data->path);
    free(data);
}

const json_t *data_values(const struct data *data)
{
    return data->values;
}

bool data_has_room(const struct data *data, json_t *changes, char **error)
{
    size_t size = data->size;
    const char *key;
    json_t *value;
    json_object_foreach (changes, key, value) {
        if (strlen(key) > DATA_KEY_LIMIT)
            return FAIL(error, "the key is too long: the limit is %d bytes", DATA_KEY_LIMIT);
        size += weight(key, value) - weight(key, json_object_get(data->values, key));
    }
    return size <= DATA_LIMIT || size <= data->size ||
           FAIL(error, "too much domain data: the limit is %s an app", size_label(DATA_LIMIT).text);
}

static void sync_file(void *context)
{
    const struct data *data = context;
    AUTO_CLOSE int fd = open(data->path, O_RDONLY | O_CLOEXEC);
    fdatasync(fd);
}

/* A write survives molt at once, and a power cut as soon as the disk has caught up. */
static void sync_again(void *context)
{
    struct data *data = context;
    data->syncing = data->unsynced;
    data->unsynced = false;
    if (data->syncing)
        work_submit(&data->lane, sync_file, sync_again, data);
    else if (data->closed)
        data_close(data);
}

static char *line_of(const json_t *changes)
{
    AUTO_FREE char *text = json_line(changes);
    return format("%s\n", text);
}

static bool rewrite(struct data *data)
{
    AUTO_FREE char *line = line_of(data->values);
    if (!replace_file(data->path, line, strlen(line), true))
        return false;
    close_at(&data->fd);
    data->file_size = strlen(line);
    data->stale = false;
    return true;
}

static bool append(struct data *data, const json_t *changes)
{
    bool bloated = data->file_size > 4 * data->size + SLACK;
    if ((data->stale || bloated) && !rewrite(data) && data->stale)
        return false;
    if (data->fd < 0)
        data->fd = open(data->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (data->fd < 0)
        return false;
    AUTO_FREE char *line = line_of(changes);
    if (!write_all(data->fd, line, strlen(line))) {
        int cause = errno;
        data->stale = ftruncate(data->fd, (off_t)data->file_size) < 0;
        errno = cause;
        return false;
    }
    data->file_size += strlen(line);
    data->unsynced = true;
    if (!data->syncing)
        sync_again(data);
    return true;
}

bool data_write(struct data *data, json_t *changes, bool regardless, char **error)
{
    bool written = append(data, changes);
    if (!written)
        set_error(error, "cannot write %s: %s", data->path, strerror(errno));
    if (written || regardless) {
        apply(data, changes);
        data->stale |= !written;
    }
    return written;
}
