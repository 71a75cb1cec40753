/* An app's snapshots: read-only copies of its source, named by their content.
 *
 * A generation runs in a *run directory*: the snapshot's own directory, named by its id, or with
 * `scratch` a clone of it that is the generation's alone, named "ID-GENERATION".
 *
 * Work happens off the event loop, one job at a time, in the order asked. Arguments are copied or
 * held. Callbacks come on the loop, never from within the call, and their strings are borrowed. */
#pragma once

#include "base/json.h"
#include "supervisor/settings/settings.h"
#include "supervisor/source/progress.h"

struct store;

/* `directory` is the app's own in the state directory. Touches nothing until there is work. */
struct store *store_open(const char *directory);
/* Cuts work short; no callback follows. */
void store_close(struct store *store);
/* Where the run directory is: an absolute path, which the caller frees. */
char *store_path(const struct store *store, const char *run_directory);

enum store_verdict {
    STORE_DONE,
    STORE_FAILED,    /* also a refusal to leave behind what the app wrote */
    STORE_UNSETTLED, /* `file` is being written; only for a patient request */
    STORE_DAMAGED,   /* the snapshot is missing or must not run; only from store_check */
};

struct store_result {
    enum store_verdict verdict;
    const char *name;    /* the snapshot taken, or the run directory */
    const char *message; /* why not; when done, a warning or NULL */
    int cause;           /* the errno with which the system refused; 0 for any other failure */
    const char *file;
};

typedef void store_callback(void *context, const struct store_result *result);

struct store_request {
    struct settings *settings;
    /* Where the app runs or last ran, or NULL. Changes there are the app's own writes. */
    const char *current;
    bool force;   /* leave `current` even if the app's writes or persisted data stay behind */
    bool patient; /* give way to a writer in the source */
    uid_t uid;    /* who the app runs as, and so owns what it may write */
    gid_t gid;
};

/* Snapshots the source. Equal content gives the same id, at the cost of a scan. A damaged
 * snapshot of that id is set aside and made anew. */
void store_take(struct store *store, const struct store_request *request, store_callback *done,
                void *context);
/* Makes sure that `snapshot` may run, and that `current` may be left for it, and names the run
 * directory for that generation, making it if need be. Also asked before each crash restart. */
void store_check(struct store *store, const struct store_request *request, const char *snapshot,
                 unsigned generation, store_callback *done, void *context);
/* Deletes the snapshots and run directories that are not in `keep`, except any that an app wrote
 * in, and any made by a job whose callback had not come when this was called. */
void store_prune(struct store *store, const struct strings *keep);

/* NULL unless a snapshot is being taken. Borrowed. */
const struct copy_progress *store_progress(const struct store *store);
