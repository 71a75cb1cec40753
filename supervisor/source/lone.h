/* A lone module's source: the module, and the libraries in its directory that it needs. */
#pragma once

#include "fs/route.h"
#include "supervisor/settings/settings.h"
#include "supervisor/source/listing.h"
#include "supervisor/source/progress.h"

/* `directory` has reached the source. Links are listed as the files to which they lead. The
 * route's visitor sees every name that is tried, found or not. */
bool lone_list(const struct settings *settings, const struct route *directory,
               struct listing *listing, struct copy_error *error);
