/* A test's own directory, and the files and strings in it. Paths are relative to it.
 * A unit test can use this alone: `.init = sandbox_open, .fini = sandbox_close`. */
#pragma once

#include "base/buffer.h"

/* Makes a private temporary directory, and enters it. */
void sandbox_open(void);
/* Removes it, read-only snapshots included. With MOLT_TEST_KEEP set, prints its path instead. */
void sandbox_close(void);
/* Lets other users enter. */
void sandbox_share(void);
/* Shares the sandbox, and makes `user` the owner of the tree at `path`. NULL changes nothing. */
void give_to(const char *user, const char *path);
/* The absolute path. */
const char *sandbox_path(const char *path);

/* These write in place, as `cp` does, and create the directories on the way. */
void write_bytes(const char *path, const void *bytes, size_t length, unsigned mode);
void write_text(const char *path, const char *content);
/* Executable; `body` follows "#!/bin/sh". */
void write_script(const char *path, const char *body);
void copy_file(const char *from, const char *to);

void move_file(const char *from, const char *to);
void make_directory(const char *path);
void remove_tree(const char *path);

bool exists(const char *path);
/* Empty if it cannot be read. */
struct buffer read_bytes(const char *path);
const char *read_text(const char *path);
/* Without "." and ".."; 0 if it cannot be read. */
size_t count_entries(const char *directory);

/* As printf, into a string that lasts until the test ends. */
PRINTF(1, 2) const char *text(const char *pattern, ...);
/* Has the allocation last until then too. */
void *until_test_ends(void *memory);
/* NULL contains nothing. */
bool contains(const char *whole, const char *part);
size_t occurrences(const char *whole, const char *part);
