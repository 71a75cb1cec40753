/* An app's state.json: the releases that it carries from one run of molt to the next. */
#pragma once

#include "supervisor/apps/apps.h"
#include "supervisor/core/record.h"

/* Off the loop, and only if it has changed. */
void write_releases(struct app *app);
/* With `only_own`, releases with other settings than the app's are left out. */
void read_releases(struct app *app, bool only_own);

/* What an app's record shares with that file, besides what the core saves. */
void save_owners_and_settings(struct buffer *out, const struct app *app,
                              const struct settings_table *table);
void load_owners(struct app *app, const json_t *saved);
/* A text equal to that of `known`, which may be NULL, gives `known`. */
struct settings_table load_settings(const json_t *saved, struct settings *known);
