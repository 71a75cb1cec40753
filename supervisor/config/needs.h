/* Keys that make sense only together with others. */
#pragma once

#include "supervisor/config/block.h"
#include "supervisor/settings/settings.h"

/* The kinds of health check. */
extern const char *const check_keys[3];
size_t count_checks(const json_t *values);

/* A key of `values` that lacks what it needs is a mistake if it is among the app's `own`. If it
 * came from `defaults`, it is meant for other apps, and is dropped. */
bool meet_needs(json_t *values, const json_t *own, struct config_mistake *mistake);

/* What only shows in the settings as a whole. */
bool check_agreement(const struct settings *settings, const json_t *own,
                     struct config_mistake *mistake);
