/* The sockets of one address, one for each slot, and the choice of which gets the clients.
 *
 * pool.c has what TCP and Unix addresses share; group.c and path.c have the rest. A socket is
 * always replaced under its old descriptor number, so the saved record stays true whenever the
 * supervisor is killed. */
#pragma once

#include "supervisor/traffic/doorbell.h"
#include "supervisor/traffic/inet.h"
#include "supervisor/traffic/ports.h"

/* Places in `members`, and so in a TCP group. Slot n has place n + 1; NO_SLOT is the sink. */
enum {
    SINK = 0,          /* drops everything, so that clients try again */
    SPARE = SLOTS + 1, /* the kernel moves the last member into the place of one that leaves */
    MEMBERS = SLOTS + 2,
};

/* What a slot has to do with an address. */
enum use {
    UNUSED,
    LEFT_OVER, /* an earlier borrower's; it goes when the slot next becomes the front */
    AWAITED,   /* an earlier borrower's, on a port that this one has yet to bind */
    SERVED,
};

/* A connection that molt itself makes to one slot. */
struct knock {
    TAILQ_ENTRY(knock) link;
    struct pool *pool; /* NULL once that has closed, and for a Unix address */
    union inet_address source;
    int place;
    int fd;
};

struct permissions {
    uid_t owner;
    gid_t group;
    mode_t mode;
};

TAILQ_HEAD(pools, pool);

struct pool {
    TAILQ_ENTRY(pool) link;
    struct pools *siblings; /* all of the app's pools, this one included */
    struct event *alarm;    /* activated when `shut_down`, `damaged` or `bell` has news */

    int members[MEMBERS];
    enum use uses[SLOTS];
    struct event *watches[SLOTS];
    struct doorbell bell;
    int target;         /* the slot that clients reach, or NO_SLOT */
    unsigned shut_down; /* slots whose socket was lost and replaced; the owner's to clear */
    bool damaged;       /* pool_mend has to be tried again */

    /* TCP */
    struct endpoint endpoint;
    TAILQ_HEAD(, knock) knocks;
    unsigned strays; /* members whose place in the group is in doubt */

    /* Unix */
    char *path;
    struct permissions permissions;
    int directory;  /* beside `path`, with each slot's own name in it */
    int link_watch; /* inotify's, on the target */
    TAILQ_ENTRY(pool) published;
};

/* These add the pool to `siblings`, with no slot using it and no client let in. */
struct pool *pool_open_tcp(struct pools *siblings, struct event *alarm,
                           const struct endpoint *endpoint, struct failure *failure);
struct pool *pool_open_unix(struct pools *siblings, struct event *alarm, const char *path,
                            struct failure *failure);
void pool_close(struct pool *pool);

int pool_socket(const struct pool *pool, int slot);
/* Marks the slot as SERVED, and sees to it that it has a socket. */
bool pool_serve(struct pool *pool, int slot, struct failure *failure);
/* Marks the slot as UNUSED, and drops its socket with any clients in it. Closes the pool if that
 * was its last use. */
void pool_release(struct pool *pool, int slot);
void pool_steer(struct pool *pool, int slot);
/* Replaces the sockets that were shut down. */
void pool_mend(struct pool *pool);

/* Starts to connect to the slot. The knock must stay where it is until knock_end, which is safe
 * after a failure too. */
bool knock_start(struct knock *knock, struct pool *pool, int slot, struct failure *failure);
void knock_end(struct knock *knock);

void pool_save(struct buffer *out, const struct pool *pool);
/* Adds it to `siblings`. Mend it once they are all there. */
void pool_resume(struct pools *siblings, struct event *alarm, const json_t *saved);

/* For group.c and path.c. */

/* Takes `fd` over, as a kept descriptor under the number that `*number` has, if it has one. */
void keep_as(int *number, int fd);
/* The same for a member. The socket that was there lives on for those who hold it. */
void pool_place(struct pool *pool, int place, int fd);
bool is_listening(int fd);
/* As long a queue as the system allows. An app's own listen() may have shortened it. */
bool listen_fully(int fd);
