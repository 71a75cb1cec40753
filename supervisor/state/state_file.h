/* An app's state.json, written off the event loop, in order. */
#pragma once

#include <stdbool.h>

/* Replaces DIRECTORY/state.json. `failed` gets the directory and errno. */
void state_file_write(const char *directory, const char *text, bool durable,
                      void (*failed)(const char *directory, int cause));
