#include "supervisor/state/draft.h"

#include <sys/mman.h>

#include "fs/file.h"
#include "supervisor/loop/kept.h"
#include "supervisor/state/append_log.h"
#include "supervisor/state/changes.h"

static const char label[] = "molt-draft";

struct draft {
    struct append_log log;
    json_t *changes;
    size_t folded_length; /* of the log, when it was last folded */
};

struct draft *draft_open(int inherited)
{
    if (inherited >= 0 && !kept_claim(inherited))
        return NULL;
    int fd = inherited < 0 ? memfd_create(label, MFD_CLOEXEC) : inherited;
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
        append_log_replace(&draft->log, label, &folded);
        draft->folded_length = draft->log.length;
    }
    return true;
}
