#include "supervisor/state/journal.h"

#include "fs/file.h"
#include "supervisor/state/append_log.h"

static const char label[] = "molt-journal";

static struct append_log journal;
static struct buffer pending; /* a record's offset counts on from the journal into this */
static bool behind;           /* a commit has failed, so `pending` is to replace the journal */
static size_t live_size;
static TAILQ_HEAD(, journal_record) records = TAILQ_HEAD_INITIALIZER(records);

json_t *journal_open(int fd, bool inherited)
{
    journal.fd = fd;
    AUTO_BUFFER struct buffer content = {0};
    if (!inherited)
        return append_log_replace(&journal, label, &content) ? json_object() : NULL;
    if (!read_start(fd, SIZE_MAX, &content))
        return NULL;
    /* A NUL begins a commit that was never finished. */
    journal = append_log_of(fd, content.bytes, strlen(content.bytes));
    journal.torn = journal.length < content.length;
    json_t *found = json_object();
    for (char *rest = content.bytes; rest < content.bytes + journal.length;) {
        char *value = strsep(&rest, "\n"), *name = strsep(&value, " ");
        if (value && *value)
            json_object_set_new(found, name, json_string_nocheck(value));
        else
            json_object_del(found, name);
    }
    return found;
}

void journal_put(struct journal_record *record, const char *name, const char *json)
{
    if (record->length)
        TAILQ_REMOVE(&records, record, link);
    live_size -= record->length;
    size_t start = pending.length;
    buffer_format(&pending, "%s %s\n", name, json ? json : "");
    record->offset = journal.length + start;
    record->length = json ? pending.length - start : 0;
    live_size += record->length;
    if (json)
        TAILQ_INSERT_TAIL(&records, record, link);
}

static bool add_live_lines(struct buffer *lines)
{
    EACH (record, &records) {
        char *room = buffer_reserve(lines, record->length);
        if (record->offset >= journal.length)
            memcpy(room, pending.bytes + (record->offset - journal.length), record->length);
        else if (pread(journal.fd, room, record->length, (off_t)record->offset) !=
                 (ssize_t)record->length)
            return false;
        buffer_grew(lines, record->length);
    }
    return true;
}

/* For when the live lines stand alone, in the order of add_live_lines. */
static void renumber_records(void)
{
    size_t offset = 0;
    EACH (record, &records) {
        record->offset = offset;
        offset += record->length;
    }
}

/* A failure loses nothing: the journal is only longer than it need be. */
static void compact(void)
{
    AUTO_BUFFER struct buffer lines = {0};
    if (add_live_lines(&lines) && append_log_replace(&journal, label, &lines))
        renumber_records();
}

/* Makes the live lines, and only those, pending. The journal stays as it is for a successor. */
static bool fall_behind(void)
{
    AUTO_BUFFER struct buffer lines = {0};
    if (!add_live_lines(&lines))
        return false;
    renumber_records();
    buffer_free(&pending);
    buffer_add(&pending, lines.bytes, lines.length);
    journal.length = 0;
    return behind = true;
}

bool journal_commit(void)
{
    if (!pending.length && !behind)
        return true;
    bool appended = !behind && append_log_add(&journal, pending.bytes, pending.length);
    if (!appended && !(fall_behind() && append_log_replace(&journal, label, &pending)))
        return false;
    behind = false;
    buffer_free(&pending);
    if (append_log_is_bloated(&journal, live_size))
        compact();
    return true;
}
