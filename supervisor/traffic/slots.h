/* The inside of struct ports, for the files of this directory. */
#pragma once

#include "supervisor/traffic/pool.h"

/* The TCP connections that a slot had when clients stopped coming to it. The kernel does not say
 * which listener a connection came through, so they are listed once, at the switch, and then only
 * crossed off. All zeros is an empty set. */
struct connection_set {
    struct buffer handshakes, all; /* of struct tcp_socket */
    bool incomplete;               /* the kernel would not say */
};

struct port_slot {
    unsigned loans;
    bool had_clients; /* it has been the front since it was last renewed */
    struct connection_set connections;
};

struct ports {
    struct ports_callbacks callbacks;
    struct app *app;
    struct event *owner_event; /* delivers the callbacks */
    struct pools pools;
    struct port_slot slots[SLOTS];
    int front;
    uid_t owner;
    bool paused;
    bool wants_client;
    bool unsaved;
};

/* Brings steering and connect signals into line with the slots, and asks for a save. */
void ports_settle(struct ports *ports);
/* The slot that the pool's clients should reach. */
int ports_target(const struct ports *ports, const struct pool *pool);

/* In clients.c. */

void connections_free(struct connection_set *set);
/* Adds the TCP connections on the slot's addresses, whichever slot they came through. */
void ports_list_connections(const struct ports *ports, int slot, bool only_handshakes,
                            struct connection_set *set);
/* Lists the connections that the slot has now, and no other slot's set has. */
void ports_note_connections(struct ports *ports, int slot);

/* In addresses.c: from the entries of `listen` to pools. */

struct listen_entry {
    const char *text;
    struct address address;
    struct endpoint endpoint; /* for TCP, unless the program chooses another */
    bool flexible;            /* the program's own bind decides where it listens */
};

struct listen_entry listen_entry(const struct settings *settings, size_t index);
/* Makes the addresses of `settings` those of the slot, as far as they are known before a bind.
 * With no `owner`, Unix paths keep the permissions that they have. */
bool addresses_assign(struct ports *ports, int slot, const struct settings *settings,
                      const struct socket_owner *owner, struct failure *failure);
/* Finds or opens the pool for what a program in the slot binds. */
struct pool *addresses_bind(struct ports *ports, int slot, const struct endpoint *endpoint,
                            struct failure *failure);
/* The pool in which the slot most surely serves the entry, or NULL. */
struct pool *addresses_find(const struct ports *ports, int slot, const struct listen_entry *entry);
