/* What lies behind a molt_client. */
#pragma once

#include <molt/client.h>

#include "base/list.h"
#include "ipc/client.h"

struct offer {
    TAILQ_ENTRY(offer) link;
    char *method;
    molt_service *service;
    void *context;
};

/* A request that waits for its answer. A callback may ask too, so these form a stack. */
struct pending {
    struct pending *outer;
    uint64_t id;
    bool answered;
    int code;
    char *text;
};

struct molt_client {
    struct rpc_client connection;
    char *state_directory;
    char *broken;        /* why the connection is of no more use, or NULL */
    bool outlasts_kills; /* of the supervisor, as it may serve or have a hold */
    struct pending *pending;
    TAILQ_HEAD(, offer) offers;
    molt_observer *observer;
    void *observer_context;
    int lifeline;   /* to molt-host; -1 unless this is a host */
    pid_t guardian; /* molt-host itself */
    pid_t owner;    /* a fork of the host must not end the supervisor */
};

/* Gives `text` to the caller through `out`, or frees it. Returns `code`. */
int hand_over(int code, char *text, char **out);
/* As molt_client_control, for a method whose result does not matter. */
int ask_for_effect(molt_client *client, const char *method, const char *params, char **error);

/* Runs the callback for a request or a notification. */
void serve(molt_client *client, const struct message *message);
void forget_offers(molt_client *client);
/* Ends molt-host, and waits until all is cleared away. */
void end_hosting(int lifeline, pid_t guardian);
