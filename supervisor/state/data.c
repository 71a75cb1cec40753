#include "supervisor/state/data.h"

#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/units.h"
#include "fs/file.h"
#include "ipc/message.h"
#include "supervisor/loop/kept.h"
#include "supervisor/loop/work.h"
#include "supervisor/state/append_log.h"
#include "supervisor/state/draft.h"

enum {
    /* If writes outrun the compaction by this much, they wait for the log to be rewritten. */
    MOST_BEHIND = 64 << 20,
    FILE_LIMIT = 512 << 20,
};

/* A worker folds the start of the log into a new file. The loop adds what was written meanwhile. */
struct data_compaction {
    int from, to;
    size_t folded; /* bytes of `from` */
    size_t length; /* of `to`; 0 if it failed */
    bool wanted;
};

struct data {
    char *path, *compact_path;
    struct append_log log; /* opened at the first write */
    json_t *values;
    int64_t size;         /* counted against DATA_LIMIT */
    size_t folded_length; /* of the log, when it was last folded */
    bool stale;           /* the log lacks a write that counts */
    bool busy, unsynced, closed;
    struct data_compaction compaction;
    struct lane lane;
};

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

/* What the log's lines add up to. Also safe off the loop. */
static json_t *changes_fold(const struct buffer *log)
{
    json_t *sum = json_object();
    size_t start = 0;
    for (const char *end;
         start < log->length && (end = memchr(log->bytes + start, '\n', log->length - start));) {
        size_t length = (size_t)(end - log->bytes) - start;
        AUTO_JSON json_t *changes = json_loadb(log->bytes + start, length, 0, NULL);
        if (is_sound(changes))
            json_object_update(sum, changes);
        start += length + 1;
    }
    return sum;
}

/* As a line of a log. The caller frees it. */
static struct buffer changes_line(json_t *changes)
{
    struct buffer line = new_object();
    const char *key;
    const json_t *value;
    json_object_foreach (changes, key, value)
        add_text_member(&line, key, json_string_value(value));
    close_object(&line);
    buffer_add_string(&line, "\n");
    return line;
}

static void apply(json_t *values, json_t *changes)
{
    const char *key;
    json_t *value;
    json_object_foreach (changes, key, value) {
        if (json_is_string(value))
            json_object_set(values, key, value);
        else
            json_object_del(values, key);
    }
}

struct data *data_open(const char *path, char **error)
{
    AUTO_BUFFER struct buffer log = {0};
    if (!read_file(AT_FDCWD, path, FILE_LIMIT, &log) && errno != ENOENT) {
        set_error(error, "cannot read %s: %m", path);
        return NULL;
    }
    struct data *data = NEW(struct data);
    *data = (struct data){.path = copy_string(path),
                          .compact_path = format("%s.compact", path),
                          .log = append_log_of(-1, log.bytes, log.length),
                          .values = json_object(),
                          .compaction = {.from = -1, .to = -1}};
    unlink(data->compact_path); /* what the last supervisor had begun */
    /* Steady writes keep it busy for ever, and the kernel goes on with what has been written. */
    data->lane.kind = LANE_DISPENSABLE;
    AUTO_JSON json_t *changes = changes_fold(&log);
    data->size = data_growth(data, NULL, changes);
    data->folded_length = (size_t)data->size;
    apply(data->values, changes);
    return data;
}

static void abandon_compaction(struct data *data)
{
    if (data->compaction.wanted)
        unlink(data->compact_path);
    data->compaction.wanted = false;
}

void data_close(struct data *data)
{
    if (!data)
        return;
    abandon_compaction(data);
    data->closed = true;
    if (data->busy)
        return;
    close_at(&data->log.fd);
    json_decref(data->values);
    free(data->compact_path);
    free(data->path);
    free(data);
}

const json_t *data_values(const struct data *data)
{
    return data->values;
}

/* What a member counts against DATA_LIMIT. */
static int64_t weight_of(const char *key, const json_t *value)
{
    return json_is_string(value) ? (int64_t)(strlen(key) + json_string_length(value)) : 0;
}

int64_t data_growth(const struct data *data, const json_t *earlier, json_t *changes)
{
    int64_t growth = 0;
    const char *key;
    const json_t *value;
    json_object_foreach (changes, key, value) {
        const json_t *old = json_object_get(earlier, key);
        growth +=
            weight_of(key, value) - weight_of(key, old ? old : json_object_get(data->values, key));
    }
    return growth;
}

bool data_has_room(const struct data *data, int64_t growth, char **error)
{
    return data->size + growth <= DATA_LIMIT || growth <= 0 ||
           FAIL(error, "too much domain data: the limit is %s an app", size_label(DATA_LIMIT).text);
}

static void fold_log(void *context)
{
    struct data_compaction *compaction = &((struct data *)context)->compaction;
    AUTO_BUFFER struct buffer log = {0};
    if (!read_start(compaction->from, compaction->folded, &log) || log.length != compaction->folded)
        return;
    AUTO_JSON json_t *changes = changes_fold(&log), *values = json_object();
    apply(values, changes);
    AUTO_BUFFER struct buffer line = changes_line(values);
    if (write_all(compaction->to, line.bytes, line.length) && fdatasync(compaction->to) == 0)
        compaction->length = line.length;
}

/* The last close of a replaced log frees its blocks, which takes a while too. */
static void sync_log(void *context)
{
    struct data *data = context;
    AUTO_CLOSE int fd = open(data->path, O_RDONLY | O_CLOEXEC);
    fdatasync(fd);
    close_at(&data->compaction.from);
}

static void sync_or_compact(void *context);

static void finish_compaction(void *context)
{
    struct data *data = context;
    struct data_compaction *compaction = &data->compaction;
    size_t rest = data->log.length - compaction->folded;
    if (compaction->wanted && compaction->length && !data->stale &&
        sendfile(compaction->to, compaction->from, &(off_t){(off_t)compaction->folded}, rest) ==
            (ssize_t)rest &&
        rename(data->compact_path, data->path) == 0) {
        compaction->wanted = false;
        close_at(&data->log.fd);
        data->folded_length = compaction->length;
        data->log = (struct append_log){.fd = -1, .length = compaction->length + rest};
    }
    abandon_compaction(data);
    close_at(&compaction->to);
    work_submit(&data->lane, sync_log, sync_or_compact, data);
}

static bool begin_compaction(struct data *data)
{
    /* One that fails is not tried again until the log has doubled. */
    data->folded_length = data->log.length;
    AUTO_CLOSE int from = open(data->path, O_RDONLY | O_CLOEXEC);
    int to =
        from < 0 ? -1 : open(data->compact_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0)
        return false;
    data->compaction =
        (struct data_compaction){take_fd(&from), to, data->log.length, .wanted = true};
    work_submit(&data->lane, fold_log, finish_compaction, data);
    return true;
}

/* A write survives molt at once, and a power cut as soon as the disk has caught up. */
static void sync_or_compact(void *context)
{
    struct data *data = context;
    data->busy = data->unsynced;
    data->unsynced = false;
    if (!data->busy) {
        if (data->closed)
            data_close(data);
    } else if (data->closed || !append_log_is_bloated(&data->log, data->folded_length) ||
               !begin_compaction(data)) {
        work_submit(&data->lane, sync_log, sync_or_compact, data);
    }
}

static bool rewrite(struct data *data)
{
    AUTO_BUFFER struct buffer line = changes_line(data->values);
    if (!replace_file(data->path, line.bytes, line.length, true))
        return false;
    abandon_compaction(data);
    close_at(&data->log.fd);
    data->log = append_log_of(-1, line.bytes, line.length);
    data->folded_length = line.length;
    data->stale = false;
    return true;
}

static bool append(struct data *data, json_t *changes)
{
    bool overgrown = data->log.length > 4 * (size_t)data->size + MOST_BEHIND;
    if ((data->stale || overgrown) && !rewrite(data) && data->stale)
        return false;
    if (data->log.fd < 0)
        data->log.fd = open(data->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    AUTO_BUFFER struct buffer line = changes_line(changes);
    if (data->log.fd < 0 || !append_log_add(&data->log, line.bytes, line.length))
        return false;
    data->unsynced = true;
    if (!data->busy)
        sync_or_compact(data);
    return true;
}

bool data_write(struct data *data, json_t *changes, bool regardless, char **error)
{
    bool written = append(data, changes);
    if (!written)
        set_error(error, "cannot write %s: %m", data->path);
    if (written || regardless) {
        data->size += data_growth(data, NULL, changes);
        apply(data->values, changes);
        data->stale |= !written;
    }
    return written;
}

static const char draft_label[] = "molt-draft";

struct draft {
    struct append_log log;
    json_t *changes;
    size_t folded_length; /* of the log, when it was last folded */
};

struct draft *draft_open(int inherited)
{
    if (inherited >= 0 && !kept_claim(inherited))
        return NULL;
    int fd = inherited < 0 ? memfd_create(draft_label, MFD_CLOEXEC) : inherited;
    AUTO_BUFFER struct buffer content = {0};
    if (!read_start(fd, SIZE_MAX, &content)) {
        kept_close(&fd);
        return NULL;
    }
    if (inherited < 0)
        kept_add(fd);
    struct draft *draft = NEW(struct draft);
    *draft = (struct draft){append_log_of(fd, content.bytes, content.length),
                            changes_fold(&content), content.length};
    return draft;
}

void draft_close(struct draft *draft)
{
    if (!draft)
        return;
    kept_close(&draft->log.fd);
    json_decref(draft->changes);
    free(draft);
}

int draft_fd(const struct draft *draft)
{
    return draft->log.fd;
}

json_t *draft_changes(const struct draft *draft)
{
    return draft->changes;
}

bool draft_write(struct draft *draft, json_t *changes)
{
    AUTO_BUFFER struct buffer line = changes_line(changes);
    if (!append_log_add(&draft->log, line.bytes, line.length))
        return false;
    json_object_update(draft->changes, changes);
    if (append_log_is_bloated(&draft->log, draft->folded_length)) {
        AUTO_BUFFER struct buffer folded = changes_line(draft->changes);
        append_log_replace(&draft->log, draft_label, &folded);
        draft->folded_length = draft->log.length;
    }
    return true;
}
