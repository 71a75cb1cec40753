/* From a verb to its supervisor. What cannot be done ends the program, with the reason. */
#pragma once

#include "ipc/client.h"
#include "supervisor/cli/output.h"

extern struct rpc_client connection;

/* The state directory that the verb means, which the caller frees; NULL if there can be none. */
char *meant_state_directory(const struct arguments *arguments);

/* Makes the connection, unless it is there. */
void reach(const struct arguments *arguments);
/* The same, but gives a `molt run &` that was typed just before two seconds to come up. */
void reach_patiently(const struct arguments *arguments);

/* An object that is open for more members. It has "app", unless that is NULL. */
struct buffer params_about(const char *app);
/* Adds "domain" if --domain was given. */
void add_domain_param(struct buffer *params, const struct arguments *arguments);

/* Takes `params` over, and closes it. The result is valid until the next question. */
const char *ask(const struct arguments *arguments, const char *method, struct buffer params);
/* The same, but returns an enum exit_status, and if that is a failure `*answer` is its reason. */
int try_to_ask(const struct arguments *arguments, const char *method, struct buffer params,
               const char **answer);
