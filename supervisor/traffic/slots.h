/* The inside of struct ports, for the files of this directory. */
#pragma once

#include "supervisor/traffic/census.h"
#include "supervisor/traffic/pool.h"

struct slot {
    unsigned loans;
    bool had_clients; /* it has been the front since it was last renewed */
    struct census census;
};

struct ports {
    struct ports_callbacks callbacks;
    void *context;
    struct event *alarm; /* delivers the callbacks */
    struct pools pools;
    struct slot slots[SLOTS];
    int front;
    uid_t owner;
    bool paused;
    bool wants_client;
    bool unsaved;
};

/* Brings steering and doorbells into line with the slots, and asks for a save. */
void ports_settle(struct ports *ports);
/* The slot that the pool's clients should reach. */
int ports_target(const struct ports *ports, const struct pool *pool);

/* In clients.c. */

/* Adds the TCP connections on the slot's addresses, whichever slot they came through. */
void ports_count_connections(const struct ports *ports, int slot, bool only_handshakes,
                             struct census *census);
/* Lists the connections that the slot has now, and no other slot's census has. */
void ports_take_census(struct ports *ports, int slot);

/* In addresses.c: from the entries of `listen` to pools. */

struct entry {
    const char *text;
    struct address address;
    struct endpoint endpoint; /* for TCP, unless the program chooses another */
    bool flexible;            /* the program's own bind decides where it listens */
};

struct entry listen_entry(const struct settings *settings, size_t index);
/* Makes the addresses of `settings` those of the slot, as far as they are known before a bind.
 * With no `owner`, Unix paths keep the permissions that they have. */
bool addresses_assign(struct ports *ports, int slot, const struct settings *settings,
                      const struct socket_owner *owner, struct failure *failure);
/* Finds or opens the pool for what a program in the slot binds. */
struct pool *addresses_bind(struct ports *ports, int slot, const struct endpoint *endpoint,
                            struct failure *failure);
/* The pool in which the slot most surely serves the entry, or NULL. */
struct pool *addresses_find(const struct ports *ports, int slot, const struct entry *entry);
