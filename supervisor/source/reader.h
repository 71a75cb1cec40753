/* Reading trees, and a source that is open for one snapshot. */
#pragma once

#include "fs/route.h"
#include "fs/tree.h"
#include "supervisor/source/listing.h"
#include "supervisor/source/progress.h"
#include "supervisor/source/selection.h"

struct source_reader {
    const struct settings *settings;
    struct copy_task *task;
    bool patient; /* a hold file, or an rsync temporary that is being written, fails a listing */

    /* Begin as zeros. */
    struct route route;
    struct source_paths paths;
    struct selection selection;
    struct listing listing;
};

#define AUTO_SOURCE_READER __attribute__((cleanup(source_reader_close)))

bool source_reader_open(struct source_reader *source);
void source_reader_close(struct source_reader *source);

/* Lists the source as it is. */
bool list_source(struct source_reader *source);
/* Turns that into what its snapshot will be: read-only, with links that work from there. */
void adapt_listing(struct source_reader *source);
/* Whether the source is still what was listed. What has no stamp is not from the source. */
bool source_is_as_listed(const struct source_reader *source);

/* Opens a file if it is still as listed and has no writer. */
int open_source_file(const struct source_reader *source, const struct listing_entry *entry);

/* lone.c: a lone module's source is the module, and the libraries in its directory that it needs.
 * Links are listed as the files to which they lead. The route's visitor sees every name that is
 * tried, found or not. Of what opening sets, it needs only `route` and `paths`. */
bool lone_list(struct source_reader *source);

struct tree_scan {
    struct listing *listing;
    struct copy_task *task;
    const struct source_reader *source; /* to list only what that copies; NULL for everything */
    /* Far quicker: of what is no directory, only the path, the type and the inode, and of any
     * type. */
    bool names_only;
    unsigned depth; /* starts at 0 */
};

/* scan.c: from a tree to its listing. */
bool scan_tree(int root, struct tree_scan scan);
