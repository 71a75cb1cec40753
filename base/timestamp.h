/* The wall clock as molt writes it everywhere: "2027-01-02T08:15:04.120Z". Sorts as text. */
#pragma once

#include <stddef.h>
#include <time.h>

#include "base/units.h"

enum {
    TIMESTAMP_LENGTH = 24
};

struct label timestamp_of(struct timespec time);
struct label timestamp_now(void);
bool starts_with_timestamp(const char *bytes, size_t length);
