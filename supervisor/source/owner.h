/* Whose a source is. */
#pragma once

#include "base/failure.h"
#include "supervisor/settings/settings.h"

/* Under root, who an app with no `user` runs as: whoever other than root controls the source or
 * the path to it, else root. Fails if that is several users, or others can write there. */
bool source_owner(const struct settings *settings, uid_t *uid, struct failure *failure);
