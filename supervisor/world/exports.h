/* What the rest of the supervisor needs of the real world, besides core/world.h. */
#pragma once

#include "supervisor/apps/apps.h"

/* Events are told at the end of the turn, so that a restart never waits for its own report. False
 * if there were none. */
bool tell_events(void);
/* The reason, once, if the core has asked for molt to end; else NULL. The caller frees it. */
char *take_shutdown_request(int *status);

/* Whether the only app gets molt's own terminal. */
void lend_terminal(bool lend);
/* Goes on for as long as any live generation has `recycle.memory`. */
void begin_measuring_memory(void);
/* Whether records also carry what is in transit, as they do for an upgrade. */
extern bool saving_transit;
void resume_ports(struct app *app, const json_t *saved);

/* `on_crash = "hold"`: a crashed runner that waits for a debugger. */
struct held_runner {
    struct app *app;
    struct tree *tree;
    uint64_t id, domain;
};

void hold_runner(struct domain *crashed, int signal);
void held_save(struct buffer *out, const struct held_runner *held);
void held_resume(struct app *app, const json_t *saved);
