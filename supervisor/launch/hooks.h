/* `on_event`: one command at a time for each app, in the order of the events. */
#pragma once

#include "supervisor/apps/apps.h"

void run_hook(struct app *app, enum event_kind kind, const char *event_json);
/* From now on, none starts. */
void stop_hooks(void);
