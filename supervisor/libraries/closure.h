/* The libraries that a module needs, parted into the system's and the app's own. */
#pragma once

#include "base/strings.h"

struct library_closure {
    struct strings system; /* names that are in none of the app's directories, missing ones too */
    struct strings own;    /* paths, each after those that it needs */
    struct strings seen;
};

#define AUTO_CLOSURE __attribute__((cleanup(closure_free)))

/* Adds what the file needs, looking in `directories` and then in its run path. False where only
 * the loader can tell what it would do: with a DT_RPATH, a relative directory or a damaged file. */
bool closure_add(struct library_closure *closure, const char *path,
                 const struct strings *directories);
void closure_free(struct library_closure *closure);
