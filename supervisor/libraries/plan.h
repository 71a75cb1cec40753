/* Follows a program's libraries through its snapshot, as the dynamic loader would, and notes where
 * the loader would go astray. */
#pragma once

#include "base/strings.h"
#include "fs/path.h"

/* How to make a program or module in a snapshot load its libraries from there too. */
struct library_plan {
    struct strings directories; /* for LD_LIBRARY_PATH */
    struct strings preload; /* for LD_PRELOAD: names that a DT_RPATH would take from the source */
};

/* `program` lies in `run_directory`, a copy of `source`. The plan is empty for a file that is not
 * ELF, or whose libraries are found rightly without help. With `siblings`, as for a module,
 * libraries beside the file are found without any run path. */
void plan_libraries(const struct source_paths *source, const char *run_directory,
                    const char *program, bool siblings, struct library_plan *plan);
