/* The paths that an app writes: `persist` and `scratch`. */
#pragma once

#include "supervisor/source/reader.h"

/* Puts a link for each persisted path into the listing, which has its root at least. */
bool persist_add_links(const struct source_reader *source, struct listing *listing,
                       struct copy_error *error);
/* Makes the directories that those links need. */
bool persist_make_directories(const struct source_reader *source, uid_t uid, gid_t gid,
                              struct copy_error *error);
/* Whether each path that both listings persist leads, in `next`, to the data that it had. */
bool persist_keeps_data(const struct listing *current, const struct listing *next,
                        struct copy_error *error);

/* Gives the scratch paths their role, as far as that user may have them, and adds those that are
 * missing. */
void scratch_mark(const struct source_reader *source, uid_t uid, struct listing *listing);
bool has_scratch(const struct listing *listing);
/* Turns a snapshot's listing into a clone's, where that user can write the scratch paths. */
void scratch_make_writable(struct listing *listing, uid_t uid, gid_t gid);
