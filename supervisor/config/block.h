/* One group of keys as it was written: an app, a file's `defaults`, or a file's top level. */
#pragma once

#include "base/json.h"
#include "supervisor/settings/settings.h"

struct key_block {
    json_t *values;
    json_t *lines;                 /* by key, as in "health.every"; may be NULL */
    const char *file;              /* NULL for the command line */
    unsigned line;                 /* where the group begins */
    const char *home;              /* where its relative paths start */
    const struct key_block *outer; /* the `defaults` that it builds on */
};

#define AUTO_BLOCK __attribute__((cleanup(block_free)))

/* What is wrong, before anyone knows on which line. */
struct config_mistake {
    char *key;
    char *message;
};

#define AUTO_MISTAKE __attribute__((cleanup(mistake_free)))
#define REFUSE(mistake, name, ...)                                                                 \
    (replace_string(&(mistake)->key, name), FAIL(&(mistake)->message, __VA_ARGS__))

/* Sets `error` to the mistake, placed in the innermost block that has its key. Returns false. */
bool block_blame(const struct key_block *block, const struct config_mistake *mistake, char **error);
void block_free(struct key_block *block);
void mistake_free(struct config_mistake *mistake);

/* Flattens the block's values in place, and checks each by itself. */
bool block_prepare(struct key_block *block, bool defaults, struct config_mistake *mistake);
/* The values of a prepared block over those of its outer ones, with paths made absolute. */
json_t *block_merge(const struct key_block *app, bool dev, struct config_mistake *mistake);

/* needs.c: keys that make sense only together with others. */

/* The kinds of health check. */
extern const char *const check_keys[3];
size_t count_checks(const json_t *values);

/* A key of `values` that lacks what it needs is a mistake if it is among the app's `own`. If it
 * came from `defaults`, it is meant for other apps, and is dropped. */
bool meet_needs(json_t *values, const json_t *own, struct config_mistake *mistake);

/* What only shows in the settings as a whole. */
bool check_agreement(const struct settings *settings, const json_t *own,
                     struct config_mistake *mistake);
