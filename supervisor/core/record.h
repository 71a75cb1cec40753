/* An app as JSON: all of it, for the next supervisor, or only its releases, for the next run of
 * molt. Released versions wrote these keys, so none may be renamed or change its meaning. */
#pragma once

#include "base/json.h"
#include "supervisor/core/app.h"

/* The settings that a record names by their index. An item that could not be read is NULL. */
struct settings_table {
    struct settings **items;
    size_t count;
};

#define AUTO_TABLE __attribute__((cleanup(table_free)))

/* Takes the reference over. */
void table_add(struct settings_table *table, struct settings *settings);
void table_free(struct settings_table *table);

/* These add members to the object that is open, and to the table the settings that those name.
 * After app_save, the app's own come first. */
void app_save_releases(struct buffer *out, const struct app *app, struct settings_table *table);
void app_save(struct buffer *out, const struct app *app, struct settings_table *table);

/* These are for an app fresh from app_new. */
void app_load_releases(struct app *app, const json_t *saved, const struct settings_table *table);
/* False if a generation's settings are missing. Holds, waiters and calls are the world's to bring
 * back, before the app first advances. */
bool app_resume(struct app *app, const json_t *saved, const struct settings_table *table);
void app_resume_waiter(struct app *app, struct waiter *waiter, enum wait wait);

/* What the world adds. A domain that is not `lasting` ends with this supervisor, and is left out
 * for the next one to launch another. */
bool world_is_lasting(const struct domain *domain);
void world_save_domain(struct buffer *out, const struct domain *domain);
void world_resume_domain(struct domain *domain, const json_t *saved);
void world_save_generation(struct buffer *out, const struct generation *generation);
void world_resume_generation(struct generation *generation, const json_t *saved);
