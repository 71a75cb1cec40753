/* The paths that an app writes: `persist` and `scratch`. */
#pragma once

#include "supervisor/source/origin.h"

/* Puts a link for each persisted path into the listing, which has its root at least. */
bool layout_link(const struct origin *origin, struct listing *listing, struct trouble *trouble);
/* Makes the directories that those links need. */
bool layout_make_directories(const struct origin *origin, uid_t uid, gid_t gid,
                             struct trouble *trouble);
/* Whether each path that both listings persist leads, in `next`, to the data that it had. */
bool layout_keeps_data(const struct listing *current, const struct listing *next,
                       struct trouble *trouble);

/* Gives the scratch paths their role, as far as that user may have them, and adds those that are
 * missing. */
void layout_mark_scratch(const struct origin *origin, uid_t uid, struct listing *listing);
bool layout_has_scratch(const struct listing *listing);
/* Turns a snapshot's listing into a clone's, where that user can write the scratch paths. */
void layout_open_scratch(struct listing *listing, uid_t uid, gid_t gid);
