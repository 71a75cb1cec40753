/* Domain data as a generation sees it: its own unpublished writes, then what is stored, then the
 * first values from the settings, then those that ship with the source. */
#pragma once

#include "ipc/message.h"
#include "supervisor/apps/apps.h"

/* `generation` is the asker's, or NULL. With no `key`, all of them as an object. */
bool data_get(struct app *app, struct generation *generation, const char *key, struct buffer *value,
              char **error);
bool data_set(struct app *app, struct generation *generation, const char *key, struct slice value,
              char **error);
void publish_data(struct generation *live);
void resume_draft(struct generation *generation, int fd);
