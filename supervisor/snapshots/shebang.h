/* Scripts that name an interpreter in the source, as those of a Python venv do. */
#pragma once

#include "fs/path.h"
#include "supervisor/source/listing.h"

/* `bytes` start a script. If its interpreter is in the listing, puts into `replacement` a start
 * that finds it through MOLT_SNAPSHOT, and returns how many bytes that stands for; otherwise 0. */
size_t shebang_rewrite(const struct source_paths *source, const struct listing *listing,
                       const char *bytes, size_t length, struct buffer *replacement);
