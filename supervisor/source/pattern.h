/* Globs as in .gitignore. One without a slash matches a name at any depth; a slash at the start or
 * in the middle ties it to the root; one at the end asks for a directory; "**" spans directories.
 * What matches a directory matches all that is in it. */
#pragma once

#include "base/strings.h"

bool pattern_matches(const char *pattern, const char *path, bool directory);
/* The last pattern that matches decides, and one that starts with "!" says no. */
bool patterns_match(const struct strings *patterns, const char *path, bool directory,
                    bool otherwise);
bool has_wildcard(const char *pattern);
