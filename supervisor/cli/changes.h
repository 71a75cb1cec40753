/* What the verbs that change an app share. */
#pragma once

#include "supervisor/cli/connection.h"

/* As `ask`, for a method that answers with an app's status, which is printed. A snapshot that is
 * taken meanwhile shows its progress. */
int change_app(struct rpc_client *client, const struct arguments *arguments, const char *method,
               struct buffer *params);
