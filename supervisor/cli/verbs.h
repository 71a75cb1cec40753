/* The table of verbs, which drives dispatch, help and spelling hints. */
#pragma once

#include "supervisor/cli/arguments.h"

/* Ends in one with no name. */
extern const struct verb verbs[];

int verb_run(const struct arguments *arguments);
int verb_check(const struct arguments *arguments);
int verb_import(const struct arguments *arguments);
int verb_exec(const struct arguments *arguments);
int verb_status(const struct arguments *arguments);
int verb_history(const struct arguments *arguments);
int verb_inspect(const struct arguments *arguments);
int verb_events(const struct arguments *arguments);
int verb_logs(const struct arguments *arguments);
/* start, stop, restart and recycle. */
int verb_change(const struct arguments *arguments);
int verb_signal(const struct arguments *arguments);
int verb_reload(const struct arguments *arguments);
int verb_hold(const struct arguments *arguments);
int verb_rollback(const struct arguments *arguments);
int verb_call(const struct arguments *arguments);
int verb_data(const struct arguments *arguments);
int verb_fleet(const struct arguments *arguments);
int verb_apply(const struct arguments *arguments);
int verb_upgrade(const struct arguments *arguments);
int verb_shutdown(const struct arguments *arguments);
int verb_help(const struct arguments *arguments);
