/* From a tree to its listing: directories, files and links, and nothing else. */
#pragma once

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

bool scan_tree(int root, const struct scan_options *scan, struct listing *listing,
               struct copy_error *error);
