/* From a verb to its supervisor. Each of these returns an enum exit_status, and has complained
 * unless it is EXIT_DONE. */
#pragma once

#include "ipc/client.h"
#include "supervisor/cli/arguments.h"

/* The state directory that the verb means, which the caller frees; NULL if there can be none. */
char *meant_state_directory(const struct arguments *arguments);

int reach(struct rpc_client *client, const struct arguments *arguments);
/* The same, but gives a `molt run &` that was typed just before two seconds to come up. */
int reach_patiently(struct rpc_client *client, const struct arguments *arguments);
/* Reaches the supervisor first, if need be. `params` may be NULL. The result is valid until the
 * client's next message. */
int ask(struct rpc_client *client, const struct arguments *arguments, const char *method,
        const char *params, struct slice *result);

/* Adds "domain" if --domain was given. */
int add_domain_param(struct buffer *params, const struct arguments *arguments);
