/* A file of whole lines that rotates. It is opened for its first line, and made again, with its
 * directory, whenever it has gone. */
#pragma once

#include <sys/types.h>

#include "supervisor/settings/settings.h"

struct log_file {
    char *path;
    struct log_settings settings;
    int fd;
    ino_t inode;
    uint64_t newest_rotated; /* 0 until a rotation looks it up */
    uint64_t dropped;
    uint64_t unmarked; /* dropped lines that the file does not mention yet */
    int cause;         /* the errno of the last drop */
};

void log_file_init(struct log_file *file, const char *directory, const char *name,
                   const struct log_settings *settings);
/* False if some of the lines were dropped. The next write that works says so in the file. */
bool log_file_write(struct log_file *file, const char *lines, size_t length);
void log_file_close(struct log_file *file);
