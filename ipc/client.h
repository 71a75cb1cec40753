/* A blocking client of the control socket, for one thread at a time. */
#pragma once

#include <sys/queue.h>

#include "ipc/stream.h"

#define SYSTEM_STATE_DIRECTORY "/var/lib/molt/system"

/* Its sender keeps it in place until it is answered. */
struct rpc_request {
    LIST_ENTRY(rpc_request) link;
    uint64_t id;
    bool awaited, answered;
    int code;   /* 0, or an enum rpc_code */
    char *text; /* the result, or else the error; the sender frees it */
};

struct rpc_client {
    int fd;
    uint64_t last_id;
    struct line_reader reader;
    LIST_HEAD(, rpc_request) unanswered; /* newest first */
    char *broken;                        /* why the connection is of no more use, or NULL */
    /* A refusal to parse is about the rest of a request that a killed supervisor began to read. */
    bool ignores_parse_errors;
    /* If set, gets requests and notifications. It may ask, which ends the message's validity. */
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

/* Deals with the next message, waiting at most `wait_ms` for it, or with -1 for as long as it
 * takes. False if none came, or the connection is broken. */
bool client_receive(struct rpc_client *client, int wait_ms);
/* On failure the cause is in errno. */
bool client_write(struct rpc_client *client, const struct buffer *lines);

/* A request that cannot be sent is answered at once. */
void client_send(struct rpc_client *client, struct rpc_request *request, const char *method,
                 const char *params);
/* Returns its code. A connection that ends before the answer is RPC_OUTCOME_UNKNOWN. */
int client_await(struct rpc_client *client, struct rpc_request *request);
/* Both of those. The caller frees `*text`. */
int client_ask(struct rpc_client *client, const char *method, const char *params, char **text);
