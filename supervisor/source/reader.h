/* Reading trees, and a source that is open for one snapshot. */
#pragma once

#include "fs/route.h"
#include "fs/tree.h"
#include "supervisor/source/listing.h"
#include "supervisor/source/progress.h"
#include "supervisor/source/selection.h"

struct scan_options {
    const struct copy_progress *progress;
    const struct selection *selection; /* NULL for everything */
    bool patient;                      /* an rsync temporary that is being written fails the scan */
    /* Far quicker: of what is no directory, only the path, the type and the inode, and of any
     * type. */
    bool names_only;
};

/* scan.c: from a tree to its listing. */
bool scan_tree(int root, const struct scan_options *scan, struct listing *listing,
               struct copy_error *error);

struct source_reader {
    const struct settings *settings;
    struct route route;
    struct source_paths paths;
    struct selection selection;
    bool patient;
};

#define AUTO_SOURCE_READER __attribute__((cleanup(source_reader_close)))

bool source_reader_open(struct source_reader *source, const struct settings *settings,
                        struct copy_error *error);
void source_reader_close(struct source_reader *source);

/* The source as it is. */
bool list_source(const struct source_reader *source, const struct copy_progress *progress,
                 struct listing *listing, struct copy_error *error);
/* Turns that into what its snapshot will be: read-only, with links that work from there. */
void adapt_listing(const struct source_reader *source, struct listing *listing);
/* Whether the source is still what was listed. What has no stamp is not from the source. */
bool source_is_as_listed(const struct source_reader *source, const struct copy_progress *progress,
                         const struct listing *listing, struct copy_error *error);

/* Opens a file if it is still as listed and has no writer. */
int open_source_file(const struct source_reader *source, const struct listing_entry *entry,
                     struct copy_error *error);
