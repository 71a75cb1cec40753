/* One group of keys as it was written: an app, a file's `defaults`, or a file's top level. */
#pragma once

#include "base/json.h"

struct layer {
    json_t *values;
    json_t *lines;             /* by key, as in "health.every"; may be NULL */
    const char *file;          /* NULL for the command line */
    unsigned line;             /* where the group begins */
    const char *home;          /* where its relative paths start */
    const struct layer *outer; /* the `defaults` that it builds on */
};

#define AUTO_LAYER __attribute__((cleanup(layer_free)))

/* What is wrong, before anyone knows on which line. */
struct fault {
    char *key;
    char *message;
};

#define AUTO_FAULT __attribute__((cleanup(fault_free)))
#define REFUSE(fault, name, ...)                                                                   \
    (replace_string(&(fault)->key, name), FAIL(&(fault)->message, __VA_ARGS__))

/* Sets `error` to the fault, placed in the innermost layer that has its key. Returns false. */
bool layer_blame(const struct layer *layer, const struct fault *fault, char **error);
void layer_free(struct layer *layer);
void fault_free(struct fault *fault);
