/* Command strings, which mean what they would in sh. */
#pragma once

#include "base/strings.h"

/* Fills an empty list with what runs `text`: its words if it needs nothing of a shell but quoting,
 * so that no shell stays between molt and the program; else "/bin/sh", "-c" and the text. */
bool shell_arguments(const char *text, struct strings *arguments, char **error);

/* `text` with its program made to start at `directory`, if that is a relative path with a slash. */
NEVER_NULL char *shell_anchor(const char *text, const char *directory);
