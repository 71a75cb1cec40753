#include "supervisor/state/draft.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/loop/kept.h"
#include "supervisor/state/changes.h"

struct draft {
    int fd;
    json_t *changes;
    size_t length, compact; /* of the log: now, and when it was last folded */
};

static int new_memory(void)
{
    return memfd_create("molt-draft", MFD_CLOEXEC);
}

/* A failure may leave the start of a line, which the next write covers. */
static bool put_line(int fd, size_t *length, const json_t *changes)
{
    AUTO_FREE char *line = changes_line(changes);
    if (lseek(fd, (off_t)*length, SEEK_SET) < 0 || !write_all(fd, line, strlen(line)))
        return false;
    *length += strlen(line);
    return true;
}

struct draft *draft_open(int inherited)
{
    int fd = inherited < 0 ? new_memory() : kept_claim(inherited) ? inherited : -1;
    AUTO_BUFFER struct buffer log = {0};
    if (!read_start(fd, SIZE_MAX, &log)) {
        kept_close(&fd);
        return NULL;
    }
    if (inherited < 0)
        kept_add(fd);
    const char *last = memrchr(log.bytes, '\n', log.length);
    size_t length = last ? (size_t)(last + 1 - log.bytes) : 0;
    struct draft *draft = NEW(struct draft);
    *draft = (struct draft){fd, changes_fold(&log), length, length};
    return draft;
}

void draft_close(struct draft *draft)
{
    if (!draft)
        return;
    kept_close(&draft->fd);
    json_decref(draft->changes);
    free(draft);
}

int draft_fd(const struct draft *draft)
{
    return draft->fd;
}

json_t *draft_changes(const struct draft *draft)
{
    return draft->changes;
}

static void compact(struct draft *draft)
{
    AUTO_CLOSE int fresh = new_memory();
    size_t length = 0;
    if (put_line(fresh, &length, draft->changes) && kept_replace(draft->fd, fresh))
        draft->length = length;
    draft->compact = draft->length;
}

bool draft_write(struct draft *draft, json_t *changes)
{
    if (!put_line(draft->fd, &draft->length, changes))
        return false;
    json_object_update(draft->changes, changes);
    if (changes_bloated(draft->length, draft->compact))
        compact(draft);
    return true;
}
