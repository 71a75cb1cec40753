/* A client of the current molt's control socket. Parameters are JSON text. */
#pragma once

#include "base/json.h"
#include "ipc/stream.h"

enum {
    NO_ANSWER = 1 /* as a `code`: no connection, a closed one, or silence */
};

struct answer {
    int code;            /* 0, an enum rpc_code, or NO_ANSWER */
    const char *message; /* "" on success */
    json_t *result;      /* NULL on failure */
    const char *line;    /* as it came */
};

/* Each of these has a connection of its own. */
PRINTF(2, 3) struct answer rpc(const char *method, const char *params, ...);
/* `params` may be NULL. */
struct answer call_app(const char *app, const char *method, const char *params);
/* What a method without parameters answers, such as "version", "pid" or "count"; else -1. */
long call_number(const char *app, const char *method);

struct connection {
    int fd;
    uint64_t last_id;
    struct line_reader reader;
};

struct connection *open_connection(void);
void close_connection(struct connection *connection);
/* Ids count from 1. For other bytes, write to `fd`. */
void send_request(struct connection *connection, const char *method, const char *params);
/* The next message of any kind, or NULL if the connection ended or stayed silent. */
const char *receive_line(struct connection *connection);
/* The next one that is no notification. */
struct answer receive_answer(struct connection *connection);

/* These two never fail the test, and are safe in any thread. */
bool try_connection(struct connection *connection, const char *state);
bool try_receive(struct connection *connection, struct slice *line);
