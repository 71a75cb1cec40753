#include "supervisor/watch/files.h"

#define SETTLE (SECOND / 4)
/* No event tells that a writer has gone. */
#define RECHECK ((millis)50)

ON_EVENT(on_timer, context)
{
    struct file_watch *watch = context;
    struct change_set *changes = watcher_changes(watch->watcher);
    if (!changes->pending || watcher_sees_nothing_there(watch->watcher) ||
        watcher_is_unsure(watch->watcher))
        return;
    millis left = changes->whole ? 0 : changes->changed_at + SETTLE - monotonic_now();
    if (left > 0 || change_set_writer(changes)) {
        loop_set(watch->timer, left > 0 ? left : RECHECK);
        return;
    }
    watcher_cover(watch->watcher);
    watch->changed();
}

static void on_touched(void *watch)
{
    loop_set(((struct file_watch *)watch)->timer, 0);
}

void file_watch_set(struct file_watch *watch, const struct strings *patterns)
{
    const struct watcher_callbacks callbacks = {on_touched, watch->warn};
    struct watcher *old = watch->watcher;
    loop_forget(&watch->timer);
    watch->timer = patterns ? loop_timer(on_timer, watch) : NULL;
    watch->watcher = patterns ? watcher_open_files(patterns, &callbacks, watch) : NULL;
    watcher_close(old);
}
