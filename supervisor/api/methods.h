/* The methods of the control API, by family. docs/protocol.md says what each does. */
#pragma once

#include "supervisor/calls/clients.h"

/* One request, being dispatched. A method answers `request`, now or later. */
struct rpc {
    struct client *client;
    struct request *request;
    struct slice params;
    struct app *app; /* the one that it names; NULL if it need not and does not */
};

typedef void rpc_method(struct rpc *rpc);

rpc_method method_start, method_stop, method_restart, method_reload, method_recycle,
    method_rollback, method_hold, method_release, method_signal;
rpc_method method_status, method_history, method_events, method_logs, method_inspect, method_paths;
rpc_method method_call, method_serve, method_drop_handle, method_data_get, method_data_set,
    method_crashed;
rpc_method method_apply, method_add, method_remove, method_upgrade, method_shutdown;

/* Absent if there is none. */
struct slice parameter(const struct rpc *rpc, const char *name);
bool flag_parameter(const struct rpc *rpc, const char *name, bool otherwise);
/* False, with the request answered, if it is not a string, or is missing though `required`. */
bool string_parameter(struct rpc *rpc, const char *name, bool required, char **text);
/* The asker's generation, if it is a domain that asks about its own app. */
struct generation *own_generation(const struct rpc *rpc);

/* An answer that a worker finishes, as that may take long. */
struct slow_answer {
    struct request *request;
    struct settings *settings; /* of the app that is asked about */
    struct buffer text;
    uint64_t lines;
    struct buffer domains; /* for `inspect` */
};

/* Takes over what `answer` holds. `finish` gets a copy of it, and completes its text. */
void answer_off_loop(const struct rpc *rpc, struct lane *lane, void (*finish)(void *answer),
                     struct slow_answer answer);
/* Answers the request with the verb's outcome. */
struct waiter *reply_later(const struct rpc *rpc);
void add_app_status(struct buffer *out, struct app *app, bool usage);
const char *shown_state(const struct domain *domain);
