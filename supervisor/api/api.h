/* What the rest of the supervisor needs of the control API. */
#pragma once

#include "supervisor/calls/clients.h"

/* `inherited` is the last supervisor's socket, or -1. */
bool open_control_socket(int inherited, char **error);
void dispatch(struct client *client, const struct message *message);

/* Clients that wait for a verb. */
void replies_save(struct buffer *out, const struct app *app);
void replies_resume(struct app *app, const json_t *saved);
/* Before this supervisor ends: answers that take many turns are given now. */
void finish_statuses(void);
