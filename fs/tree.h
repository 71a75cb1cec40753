/* Working in a tree that someone else may be changing: by descriptor, and never through a link.
 * On failure these leave the cause in errno. */
#pragma once

#include <dirent.h>

#include "fs/file.h"

enum {
    MOST_DEPTH = 200,
    DIRECTORY_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    /* For reading. Does not wait if it turns out to be a FIFO. */
    FILE_FLAGS = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
};

/* What a directory holds, sorted by name, without "." and "..". */
struct children {
    bool only_some; /* set beforehand: reads the first hundred or so, however many there are */
    struct buffer records;
    const struct dirent64 **items;
    size_t count;
};

#define AUTO_CHILDREN __attribute__((cleanup(children_free)))

bool children_read(int directory, struct children *children);
void children_free(struct children *children);

/* `path` is relative to `root`, and may not leave it; "" is the root again. With O_NOFOLLOW no step
 * may be a link; without, links that stay below the root are followed. */
int open_beneath(int root, const char *path, int flags);
/* These three follow no link. The second opens the directory that holds `path`, as O_PATH. */
int open_directory(int root, const char *path);
int open_parent(int root, const char *path);
int open_file(int root, const char *path);
/* The caller frees it. */
char *read_link(int directory, const char *name);

/* Both also work on directories that are read-only. What is missing counts as removed. */
bool delete_tree(int directory, const char *name);
bool move_tree(const char *from, const char *to);
