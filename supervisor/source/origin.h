/* A source, open for one snapshot. */
#pragma once

#include "fs/path.h"
#include "fs/route.h"
#include "fs/tree.h"
#include "supervisor/source/scan.h"

struct origin {
    const struct settings *settings;
    struct route route;
    struct spellings spellings;
    struct selection selection;
    bool patient;
};

#define AUTO_ORIGIN __attribute__((cleanup(origin_close)))

bool origin_open(struct origin *origin, const struct settings *settings, struct trouble *trouble);
void origin_close(struct origin *origin);

/* The source as it is. */
bool origin_list(const struct origin *origin, const struct effort *effort, struct listing *listing,
                 struct trouble *trouble);
/* Turns that into what its snapshot will be: read-only, with links that work from there. */
void origin_adapt(const struct origin *origin, struct listing *listing);
/* Whether the source is still what was listed. What has no stamp is not from the source. */
bool origin_unmoved(const struct origin *origin, const struct effort *effort,
                    const struct listing *listing, struct trouble *trouble);

/* Opens a file if it is still as listed and has no writer. The cursor's root is the route's. */
int origin_open_file(const struct origin *origin, struct cursor *cursor, const struct entry *entry,
                     struct trouble *trouble);
