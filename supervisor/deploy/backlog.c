#include "supervisor/deploy/backlog.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "supervisor/deploy/writers.h"

enum {
    MOST_PATHS = 8,
    /* The snapshot itself finds the writers that are forgotten here. */
    MOST_WRITERS = 32,
};

/* How long a silent writer is believed in where the kernel will not say. */
#define BENEFIT_OF_DOUBT (30 * SECOND)

void backlog_wake(const struct backlog *backlog)
{
    event_active(backlog->wake, EV_TIMEOUT, 0);
}

void backlog_note(struct backlog *backlog, const char *path, enum weight weight)
{
    backlog->last_change = monotonic_now();
    if (weight != CHANGE_ASIDE) {
        if (!backlog->pending)
            backlog->first_change = backlog->last_change;
        backlog->pending = true;
        backlog->abandoned = false;
        if (weight != CHANGE_MINOR)
            backlog->whole = weight == CHANGE_WHOLE;
        if (backlog->paths.count <= MOST_PATHS && !strings_contain(&backlog->paths, path))
            strings_add(&backlog->paths, backlog->paths.count < MOST_PATHS ? path : "");
    }
    if (!backlog->pending)
        return;
    if (!same_string(backlog->last_path, path))
        replace_string(&backlog->last_path, path);
    backlog_wake(backlog);
}

void backlog_track(struct backlog *backlog, const char *path, uint32_t mask)
{
    struct strings *written = &backlog->written;
    size_t index = strings_find(written, path);
    if (index < written->count) {
        if (mask & (IN_CLOSE_WRITE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO))
            strings_remove(written, index);
    } else if ((mask & (IN_CREATE | IN_MODIFY)) && !(mask & IN_ISDIR)) {
        if (written->count == MOST_WRITERS)
            strings_remove(written, 0);
        strings_add(written, path);
    }
}

static bool is_being_written(const struct backlog *backlog, const char *path)
{
    enum writers writers = writers_at(AT_FDCWD, path);
    if (writers != WRITERS_UNKNOWN)
        return writers == WRITERS_SOME;
    struct stat status;
    return monotonic_now() - backlog->last_change < BENEFIT_OF_DOUBT && lstat(path, &status) == 0 &&
           status.st_nlink == 1;
}

const char *backlog_writer(struct backlog *backlog)
{
    struct strings *written = &backlog->written;
    for (; written->count; strings_remove(written, 0))
        if (is_being_written(backlog, written->items[0]))
            return written->items[0];
    strings_free(written);
    return NULL;
}

void backlog_clear(struct backlog *backlog)
{
    backlog->pending = backlog->whole = backlog->abandoned = false;
    replace_string(&backlog->last_path, NULL);
    strings_free(&backlog->paths);
}

void backlog_free(struct backlog *backlog)
{
    backlog_clear(backlog);
    strings_free(&backlog->written);
    loop_forget(&backlog->wake);
}
