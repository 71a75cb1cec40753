/* Whole files and paths. On failure these leave the cause in errno. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/strings.h"

/* Appends the file to `content`. More than `limit` bytes is EFBIG. Never waits for a FIFO's
 * writer to appear. */
bool read_file(int directory, const char *path, size_t limit, struct buffer *content);
/* Appends up to `most` bytes from the start of an open file, whatever its position. */
bool read_start(int fd, size_t most, struct buffer *content);
bool write_all(int fd, const void *bytes, size_t length);
/* Leaves the old content or the new, whole, with mode 0600. With `durable`, also over a power
 * cut, which takes a disk's time: keep that off the event loop. */
bool replace_file(const char *path, const void *bytes, size_t length, bool durable);
/* As `mkdir -p`; what it creates gets exactly `mode`. */
bool make_directories(const char *path, mode_t mode);
/* A new, private one in TMPDIR, as a resolved path that the caller frees; NULL on an error. */
char *make_temporary_directory(const char *label, char **error);
/* Appends the names in a directory, without "." and "..", in no order. */
bool list_directory(const char *path, struct strings *names);

/* `path` as seen from `directory`, without "." or doubled slashes. Touches no file. */
NEVER_NULL char *path_from(const char *directory, const char *path);
/* As path_from for a glob: what is special to glob(3) in `directory` is escaped. */
NEVER_NULL char *glob_from(const char *directory, const char *pattern);
/* `name` in `directory`, where "" is the root of a tree. */
NEVER_NULL char *path_join(const char *directory, const char *name);
NEVER_NULL char *path_directory(const char *path);
const char *path_name(const char *path);
/* The rest of `path` below `directory` ("" for the directory itself), or NULL if outside. */
const char *path_below(const char *path, const char *directory);

/* Before the first thread: once threads share the table, each doubling of it waits some 10 ms for
 * the kernel's RCU. */
void grow_descriptor_table(int any_fd);
