/* The sockets of one address, one for each slot, and the choice of which gets the clients.
 *
 * pool.c has what TCP and Unix addresses share; group.c and path.c have the rest. A socket is
 * always replaced under its old descriptor number, so the saved record stays true whenever the
 * supervisor is killed. */
#pragma once

#include "base/list.h"
#include "supervisor/loop/loop.h"
#include "supervisor/traffic/inet.h"
#include "supervisor/traffic/ports.h"

/* Indexes in `members`, and so in a TCP group. Slot n has index n + 1; NO_SLOT is the sink. */
enum {
    SINK = 0,          /* drops everything, so that clients try again */
    SPARE = SLOTS + 1, /* the kernel moves the last member to the index of one that leaves */
    MEMBERS = SLOTS + 2,
};

/* What a slot has to do with an address. */
enum use {
    UNUSED,
    LEFT_OVER, /* an earlier borrower's; it goes when the slot next becomes the front */
    AWAITED,   /* an earlier borrower's, on a port that this one has yet to bind */
    SERVED,
};

/* Tells, once, that someone connected to a listener. All zeros is one that is not armed. */
struct connect_signal {
    TAILQ_ENTRY(connect_signal) link;
    struct event *owner_event; /* set while armed */
    int fd;
    unsigned to_skip; /* connections to come that are no clients */
    bool fired;       /* the owner's to clear */
};

/* A connection that molt itself makes to one slot. */
struct probe_connection {
    TAILQ_ENTRY(probe_connection) link;
    struct pool *pool; /* NULL once that has closed, and for a Unix address */
    union inet_address source;
    int member_index;
    int fd;
};

/* Which of the misplaced members has a given index: the one whose queue a connection ends up in. */
struct member_search {
    struct probe_connection connection; /* open while the search is on */
    unsigned queued_before[MEMBERS];
    unsigned looks;
};

struct socket_permissions {
    uid_t owner;
    gid_t group;
    mode_t mode;
};

TAILQ_HEAD(pools, pool);

struct pool {
    TAILQ_ENTRY(pool) link;
    struct pools *siblings;    /* all of the app's pools, this one included */
    struct event *owner_event; /* activated when `shut_down`, `damaged` or `arrival` has news */

    int members[MEMBERS];
    enum use uses[SLOTS];
    struct event *watches[SLOTS];
    struct connect_signal arrival;
    int target;         /* the slot that clients reach, or NO_SLOT */
    unsigned shut_down; /* slots whose socket was lost and replaced; the owner's to clear */
    bool damaged;       /* pool_mend has to be tried again */

    /* TCP */
    struct endpoint endpoint;
    TAILQ_HEAD(, probe_connection) probes;
    unsigned misplaced; /* members whose index in the group is in doubt; they get no clients */
    struct member_search search;

    /* Unix */
    char *path;
    struct socket_permissions permissions;
    int directory;  /* beside `path`, with each slot's own name in it */
    int link_watch; /* inotify's, on the target */
    TAILQ_ENTRY(pool) published;
};

/* For `path` or, if that is NULL, for `endpoint`. Adds the pool to `siblings`, with no slot using
 * it and no client let in. */
struct pool *pool_open(struct pools *siblings, struct event *owner_event, const char *path,
                       const struct endpoint *endpoint, struct failure *failure);
void pool_close(struct pool *pool);

int pool_socket(const struct pool *pool, int slot);
/* Marks the slot as SERVED, and sees to it that it has a socket. */
bool pool_serve(struct pool *pool, int slot, struct failure *failure);
/* Marks the slot as UNUSED, and drops its socket with any clients in it. Closes the pool if that
 * was its last use. */
void pool_release(struct pool *pool, int slot);
void pool_steer(struct pool *pool, int slot);
/* Replaces the sockets that were shut down. It never waits: what is left leaves it `damaged`. */
void pool_mend(struct pool *pool);

/* Starts to connect to the slot. The connection must stay where it is until probe_connection_end,
 * which is safe after a failure too. */
bool probe_connection_start(struct probe_connection *connection, struct pool *pool, int slot,
                            struct failure *failure);
void probe_connection_end(struct probe_connection *connection);

void pool_save(struct buffer *out, const struct pool *pool);
/* Adds it to `siblings`. Mend it once they are all there. */
void pool_resume(struct pools *siblings, struct event *owner_event, const json_t *saved);

/* For group.c and path.c. */

/* Takes `fd` over, as a kept descriptor under the number that `*number` has, if it has one. */
void keep_as(int *number, int fd);
/* The same for a member. The socket that was there lives on for those who hold it. */
void pool_set_member(struct pool *pool, int member_index, int fd);
/* A bit for each. */
unsigned pool_slots_in_use(const struct pool *pool);
bool is_listening(int fd);
/* As long a queue as the system allows. An app's own listen() may have shortened it. */
bool listen_fully(int fd);

/* In group.c. */

bool group_open(struct pool *pool, struct failure *failure);
/* Whether the endpoint could be opened, beside those of `own`. */
bool group_is_free(const struct pools *own, const struct endpoint *endpoint,
                   struct failure *failure);
/* Puts a fresh socket at an index. Mend the group before and after. */
void group_renew(struct pool *pool, int member_index);
bool group_mend(struct pool *pool);

/* In steering.c. */

/* Tells the kernel of `target` and `probes`. */
bool group_steer(struct pool *pool);
bool group_connect(struct pool *pool, struct probe_connection *connection, struct failure *failure);
void group_disconnect(struct probe_connection *connection);

/* In path.c. */

bool path_open(struct pool *pool, struct failure *failure);
void path_close(struct pool *pool);
/* Gives the slot a socket if it has none, and the pool's permissions. */
bool path_serve(struct pool *pool, int slot, struct failure *failure);
/* Gives the pool the permissions that the slot's socket has, if it has one. */
void path_copy_permissions(struct pool *pool, int slot);
void path_release(struct pool *pool, int slot);
/* Makes the path lead to the target, or removes it if there is none. */
bool path_publish(struct pool *pool);
bool path_mend(struct pool *pool);
bool path_connect(struct pool *pool, struct probe_connection *connection, struct failure *failure);

/* In connect_signal.c. */

/* Sets `fired` and activates `owner_event` at the next connection; at once if that cannot be
 * arranged. */
void connect_signal_arm(struct connect_signal *arrival, int fd, struct event *owner_event);
void connect_signal_disarm(struct connect_signal *arrival);
/* Lets one connection to `fd` pass. */
void connect_signal_skip(struct connect_signal *arrival, int fd);
