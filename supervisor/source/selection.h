/* Which paths of a source are copied, and which of those trigger a deploy. The watcher and the
 * store both ask here. Paths are relative to the source. */
#pragma once

#include "supervisor/settings/settings.h"

#define HOLD_FILE ".molt-hold"

struct selection {
    const struct settings *settings;
    struct strings left_out; /* persisted paths, their side files, and molt's own */
};

/* Files and directories of molt's own, which are never watched or copied wherever they lie: the
 * state directory, and the file that molt's output goes to. Absolute and resolved. */
void selection_ignore(const char *path);

/* `root` is the source with its links resolved. */
void selection_init(struct selection *selection, const struct settings *settings, const char *root);
void selection_free(struct selection *selection);

/* The directory that holds `path` must itself be copied. */
bool selection_copies(const struct selection *selection, const char *path, bool directory);
bool selection_watches(const struct selection *selection, const char *path, bool directory);
/* Whether `watch` names this very file, so that writing it ends a deploy. */
bool selection_is_trigger(const struct selection *selection, const char *path);

bool is_rsync_temporary(const char *name);
bool is_library(const char *name);
/* The path in an item of `persist` or `scratch`, with no slash at its end; "" for the root. */
NEVER_NULL char *item_path(const char *item);
/* What follows "=" in an item of `persist`, or NULL. */
const char *item_target(const char *item);
bool item_is_directory(const char *item);
