/* Watches every directory of a source that is copied. Watches are added a slice at a time. */
#pragma once

#include <dirent.h>

#include "supervisor/source/selection.h"
#include "supervisor/watch/change_set.h"
#include "supervisor/watch/inotify.h"

struct tree_watch {
    struct inotify_listener listener;
    struct change_set *changes;
    const bool *moved; /* while true, events may be from a tree that is no longer the source */
    char *root;
    struct selection selection;
    struct strings waiting; /* directories to be watched and read, relative to the root */
    DIR *reading;
    char *reading_path;
    bool first_pass_done; /* the first pass is over, so that what is found from now on is new */
    bool remote;
    int watch_error; /* why the tree cannot be watched, as an errno; else 0 */
};

struct tree_watch *tree_watch_open(const struct settings *settings, const char *root,
                                   struct change_set *changes, const bool *moved);
/* NULL is fine, also for the next. */
void tree_watch_close(struct tree_watch *tree);
bool tree_watch_is_behind(const struct tree_watch *tree);
/* Takes one step, and more while this turn of the loop has time. */
void tree_watch_catch_up(struct tree_watch *tree);
