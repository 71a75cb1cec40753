#include "supervisor/watch/change_set.h"

#include <sys/inotify.h>

#include "fs/file.h"
#include "supervisor/source/writers.h"

enum {
    MOST_PATHS = 8,
    /* The snapshot itself finds the writers that are forgotten here. */
    MOST_WRITERS = 32,
};

/* How long a silent writer is believed in where the kernel will not say. */
#define SILENT_WRITER_TIMEOUT (30 * SECOND)

void change_set_wake(const struct change_set *changes)
{
    event_active(changes->wake, EV_TIMEOUT, 0);
}

void change_set_note(struct change_set *changes, const char *path, enum weight weight)
{
    changes->changed_at = changes->last_change = monotonic_now();
    if (weight != CHANGE_ASIDE) {
        if (!changes->first_trigger)
            changes->first_trigger = changes->last_change;
        changes->pending = true;
        if (weight != CHANGE_MINOR) {
            changes->whole = weight == CHANGE_WHOLE;
            changes->partial = !changes->whole;
        }
        if (changes->paths.count <= MOST_PATHS && !strings_contain(&changes->paths, path))
            strings_add(&changes->paths, changes->paths.count < MOST_PATHS ? path : "");
    }
    if (!changes->pending)
        return;
    replace_string(&changes->last_path, path);
    change_set_wake(changes);
}

void change_set_track(struct change_set *changes, const char *path, uint32_t mask)
{
    struct strings *written = &changes->written;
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

static bool is_being_written(const struct change_set *changes, const char *path)
{
    enum writers writers = writers_at(AT_FDCWD, path);
    if (writers != WRITERS_UNKNOWN)
        return writers == WRITERS_SOME;
    struct stat status;
    return monotonic_now() - changes->changed_at < SILENT_WRITER_TIMEOUT &&
           lstat(path, &status) == 0 && status.st_nlink == 1;
}

const char *change_set_writer(struct change_set *changes)
{
    struct strings *written = &changes->written;
    for (; written->count; strings_remove(written, 0))
        if (is_being_written(changes, written->items[0]))
            return written->items[0];
    strings_free(written);
    return NULL;
}

void change_set_clear(struct change_set *changes)
{
    changes->pending = changes->whole = changes->partial = false;
    replace_string(&changes->last_path, NULL);
    strings_free(&changes->paths);
}

void change_set_free(struct change_set *changes)
{
    change_set_clear(changes);
    strings_free(&changes->written);
    loop_forget(&changes->wake);
}
