/* Whole files and directories, by path. On failure these leave the cause in errno. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/strings.h"
#include "fs/path.h"

/* Appends the file to `content`. More than `limit` bytes is EFBIG. Never waits for a FIFO's
 * writer to appear. */
bool read_file(int directory, const char *path, size_t limit, struct buffer *content);
/* Appends up to `most` bytes from the start of an open file, whatever its position. */
bool read_start(int fd, size_t most, struct buffer *content);
bool write_all(int fd, const void *bytes, size_t length);
/* Copies up to `most` bytes from the start of a file. */
bool copy_content(int from, int to, off_t most);
/* Leaves the old content or the new, whole, with mode 0600. With `durable`, also over a power
 * cut, which takes a disk's time: keep that off the event loop. */
bool replace_file(const char *path, const void *bytes, size_t length, bool durable);
/* As `mkdir -p`; what it creates gets exactly `mode`. */
bool make_directories(const char *path, mode_t mode);
/* A new, private one in TMPDIR, as a resolved path that the caller frees; NULL on an error. */
char *make_temporary_directory(const char *label, char **error);
/* Appends the names in a directory, sorted, without "." and "..". */
bool list_directory(const char *path, struct strings *names);

/* Before the first thread: once threads share the table, each doubling of it waits some 10 ms for
 * the kernel's RCU. */
void grow_descriptor_table(int any_fd);
