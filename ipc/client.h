/* A blocking client of the control socket, for one thread at a time. */
#pragma once

#include "ipc/stream.h"

#define SYSTEM_STATE_DIRECTORY "/var/lib/molt/system"

struct rpc_client {
    int fd;
    uint64_t last_id;
    struct line_reader reader;
    /* Gets the requests and notifications that arrive while client_ask waits. May be NULL. */
    void (*heard)(const struct message *message, void *context);
    void *context;
};

#define AUTO_CLIENT __attribute__((cleanup(client_close)))
#define CLIENT_UNCONNECTED ((struct rpc_client){.fd = -1})

/* On failure the cause is in errno. */
bool client_connect(struct rpc_client *client, const char *state_directory);
void client_close(struct rpc_client *client);
/* Whether client_connect's errno means that nothing is running there. */
bool means_no_supervisor(int cause);

/* Waits for the next message, which is valid until the next call on this client. */
bool client_receive(struct rpc_client *client, struct message *message, char **error);
/* The same for at most `wait_ms`, or -1 for no limit: 1 with a message, 0 with none, or -1. */
int client_receive_within(struct rpc_client *client, int wait_ms, struct message *message,
                          char **error);
/* A response with no id, such as a refusal of the whole connection, answers any request. */
bool response_answers(const struct message *response, uint64_t id);
/* Ends the validity of the last message. On failure the cause is in errno. */
bool client_write(struct rpc_client *client, const struct buffer *lines);

/* These three return 0, or an enum rpc_code and an error. */

/* The request's id is then `last_id`. */
int client_send(struct rpc_client *client, const char *method, struct slice params, char **error);
int response_result(const struct message *response, struct slice *result, char **error);
/* Sends, and waits for a `result` that is valid as long as a message. A connection that ends before
 * the answer is RPC_OUTCOME_UNKNOWN. */
int client_ask(struct rpc_client *client, const char *method, struct slice params,
               struct slice *result, char **error);

/* Builds parameters. The buffer holds a whole object after each; a NULL value adds nothing. */
void params_add(struct buffer *params, const char *name, const char *json);
void params_add_string(struct buffer *params, const char *name, const char *text);
