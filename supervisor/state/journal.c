#include "supervisor/state/journal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/loop/kept.h"

enum {
    SLACK = 64 << 10
};

static int journal = -1;
static size_t size, live_size;
static bool torn; /* something may follow `size` */
static struct buffer pending;
static struct journal_record *records;

static int new_memory(void)
{
    return memfd_create("molt-journal", MFD_CLOEXEC);
}

json_t *journal_open(int fd, bool inherited)
{
    journal = fd;
    size = 0;
    torn = inherited;
    if (!inherited) {
        AUTO_CLOSE int fresh = new_memory();
        return kept_replace(journal, fresh) ? json_object() : NULL;
    }
    AUTO_BUFFER struct buffer content = {0};
    if (!read_start(fd, SIZE_MAX, &content))
        return NULL;
    char *text = content.bytes;
    json_t *found = json_object();
    for (char *stop; (stop = strchr(text + size, '\n'));) {
        char *name = text + size, *value = name;
        *stop = '\0';
        size = (size_t)(stop + 1 - text);
        strsep(&value, " ");
        if (value && *value)
            json_object_set_new(found, name, json_string_nocheck(value));
        else
            json_object_del(found, name);
    }
    return found;
}

void journal_put(struct journal_record *record, const char *name, const char *json)
{
    if (record->previous && (*record->previous = record->next))
        record->next->previous = record->previous;
    live_size -= record->length;
    *record = (struct journal_record){0};

    size_t start = pending.length;
    buffer_add_string(&pending, name);
    buffer_add_string(&pending, " ");
    buffer_add_string(&pending, json ? json : "");
    buffer_add_string(&pending, "\n");
    if (!json)
        return;
    *record = (struct journal_record){records, &records, size + start, pending.length - start};
    if (records)
        records->previous = &record->next;
    records = record;
    live_size += record->length;
}

static void compact(void)
{
    AUTO_CLOSE int fresh = new_memory();
    for (const struct journal_record *record = records; record; record = record->next)
        if (sendfile(fresh, journal, &(off_t){(off_t)record->offset}, record->length) !=
            (ssize_t)record->length)
            return;
    if (!kept_replace(journal, fresh))
        return;
    size = 0;
    for (struct journal_record *record = records; record; record = record->next) {
        record->offset = size;
        size += record->length;
    }
}

bool journal_commit(void)
{
    if (!pending.length)
        return true;
    /* Cutting first removes a torn line, which could otherwise end in the middle of a new one. */
    torn = (torn && ftruncate(journal, (off_t)size) < 0) ||
           pwrite(journal, pending.bytes, pending.length, (off_t)size) != (ssize_t)pending.length;
    if (torn)
        return false;
    size += pending.length;
    buffer_free(&pending);
    if (size > 2 * live_size + SLACK)
        compact();
    return true;
}
