/* Whether anyone has a file open for writing: the kernel refuses a read lease while so. */
#pragma once

#include <stdbool.h>

enum writers {
    WRITERS_NONE,
    WRITERS_SOME,
    WRITERS_UNKNOWN, /* only the file's owner and root may ask, and only on a local disk */
};

/* A writer that arrives during the probe raises SIGIO, which the process must ignore. */
enum writers writers_of(int fd);
enum writers writers_at(int directory, const char *path);

/* Whether files there can change without this kernel knowing. */
bool is_remote(int fd);
