/* What lies behind a molt_client. */
#pragma once

#include <molt/client.h>

#include "base/list.h"
#include "ipc/client.h"

struct offered_service {
    TAILQ_ENTRY(offered_service) link;
    char *method;
    molt_service *service;
    void *context;
};

struct molt_client {
    struct rpc_client connection;
    char *state_directory;
    bool outlasts_kills; /* of the supervisor, as it may serve or have a hold */
    unsigned asking;     /* requests that wait for their answers: a callback may ask too */
    TAILQ_HEAD(, offered_service) offers;
    molt_observer *observer;
    void *observer_context;
    int helper_socket; /* to molt-host; -1 unless this is a host */
    pid_t helper;      /* molt-host itself */
    pid_t owner;       /* a fork of the host must not end the supervisor */
};

/* Gives `text` to the caller through `out`, or frees it. Returns `code`. */
int hand_over(int code, char *text, char **out);
/* Hands the reason over, and returns NULL. */
molt_client *no_client(char *reason, char **error);
/* As molt_client_control, for a method whose result does not matter. */
int ask_for_effect(molt_client *client, const char *method, const char *params, char **error);

/* For a request or a notification to the molt_client `context`. */
void run_callback(const struct message *message, void *context);
void forget_offers(molt_client *client);
/* Ends molt-host, and waits until all is cleared away. */
void end_hosting(int helper_socket, pid_t helper);
