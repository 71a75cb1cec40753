/* The names of rotated files, for the supervisor that makes them and the command that reads them.
 *
 * NAME.log becomes NAME.log.000001, then .000002 and so on, perhaps with .gz behind. A file keeps
 * its number for life, so a reader can find its place again. As only a current file ends in ".log",
 * no name of one app is also a name of another. */
#pragma once

#include "base/strings.h"

struct rotated {
    uint64_t *numbers; /* rising */
    size_t count;
};

#define AUTO_ROTATED __attribute__((cleanup(rotated_free)))

/* `path` is that of the current file. False, with errno, if its directory cannot be read. */
bool rotated_list(const char *path, struct rotated *list);
/* The same from a listing of that directory, which can then serve many logs. */
struct rotated rotated_among(const struct strings *entries, const char *path);
/* 0 if there is none. */
uint64_t rotated_newest(const struct rotated *list);
void rotated_free(struct rotated *list);

NEVER_NULL char *rotated_path(const char *path, uint64_t number, bool compressed);
