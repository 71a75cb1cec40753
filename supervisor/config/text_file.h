/* Text files as editors save them. */
#pragma once

#include "base/memory.h"

/* The file as lines that each end in "\n", with no byte order mark and no NUL. The caller frees
 * it. Errors call the file `name`. */
char *read_text_file(const char *path, const char *name, char **error);

/* Sets "FILE:LINE: message" for the place `at` in `text`, and returns false. */
PRINTF(5, 6)
bool fail_at(char **error, const char *file, const char *text, const char *at, const char *message,
             ...);
