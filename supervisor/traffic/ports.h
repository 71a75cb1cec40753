/* An app's listening sockets.
 *
 * Each address is a fixed pool of sockets, one for each *slot*. A generation borrows one slot
 * across all of its addresses. Clients are steered to the *front* slot, and a probe to the slot
 * that it is for. Callbacks come on the loop, never from within a call. */
#pragma once

#include "base/failure.h"
#include "base/json.h"
#include "supervisor/settings/settings.h"

enum {
    SLOTS = 7,
    NO_SLOT = -1,
};

struct ports;
struct app; /* only passed back to the callbacks */

/* Who owns an app's Unix paths. */
struct socket_owner {
    uid_t uid;
    gid_t group; /* that of `socket_group`, or (gid_t)-1 */
};

struct ports_callbacks {
    /* A client connected, after ports_listen_for_client. */
    void (*client)(struct app *app);
    /* The app shut down the slot's socket. The pool is mended, but those domains hear nobody. */
    void (*shut_down)(struct app *app, int slot);
    /* What ports_save or handover_save would give has changed. */
    void (*changed)(struct app *app);
};

struct ports *ports_new(const struct ports_callbacks *callbacks, struct app *app);
/* Closes every socket, so that clients are refused, and removes Unix paths. */
void ports_free(struct ports *ports);

/* Opens the addresses of `settings` with a front slot, if there is none yet, so that clients can
 * wait there before any generation runs. A port whose address is up to the program opens only
 * when it binds, unless the app starts on demand. */
bool ports_open(struct ports *ports, const struct settings *settings, struct socket_owner owner,
                struct failure *failure);
/* Lends a slot with fresh sockets for the addresses of `settings`; NO_SLOT on failure. With
 * `take_front` it is the front slot, waiting clients and all, if there is one, and else becomes the
 * front. A slot that is lent twice is given back twice. */
int ports_lend(struct ports *ports, const struct settings *settings, struct socket_owner owner,
               bool take_front, struct failure *failure);
/* A slot other than the front, once all have given it back, is renewed, and addresses that
 * nobody uses are closed; but see ports_lend_backlog. */
void ports_give_back(struct ports *ports, int slot);
/* A slot that was once the front keeps any clients that wait in it. This lends such a slot, if
 * nobody has it, for `settings` to serve them; else NO_SLOT. */
int ports_lend_backlog(struct ports *ports, const struct settings *settings);
/* Gives up on the clients in every such slot. */
void ports_drop_backlog(struct ports *ports);

/* Makes `slot` the front, at once on each address, and ends a pause. NO_SLOT closes the addresses
 * that only the old front used. */
void ports_switch(struct ports *ports, int slot);
/* Lets the front's queue empty while no other slot is fit to take clients. Until the next switch,
 * TCP clients get no answer and so try again by themselves. If `settings` has a Unix address, all
 * wait in a new front instead, with the old one's owner, group and mode. */
void ports_pause(struct ports *ports, const struct settings *settings);
/* Ends that with no new generation. `slot` is the live one's, or NO_SLOT. Gives the slot that it
 * has from now on: the one where clients wait, in exchange. */
int ports_unpause(struct ports *ports, int slot, const struct settings *settings);
int ports_front(const struct ports *ports);

/* Whether clients wait to be accepted in the slot (or, for NO_SLOT, in the front). Handshakes in
 * progress count. */
bool ports_queued(struct ports *ports, int slot);
/* Whether connections that came through the slot are still open. It may err towards yes. */
bool ports_connected(struct ports *ports, int slot);
/* Asks for one `client` callback: at once if a client waits in the front, else when the next one
 * connects, even if the app accepts it first. Probes do not count. */
void ports_listen_for_client(struct ports *ports);

/* The slot's socket for each address of `settings`, in order, borrowed. For SOCKETS_INHERIT. */
void ports_sockets(struct ports *ports, int slot, const struct settings *settings, int *fds);

void ports_save(struct buffer *out, const char *name, const struct ports *ports);
/* Mends whatever the last supervisor did after it saved. */
struct ports *ports_resume(const json_t *saved, const struct ports_callbacks *callbacks,
                           struct app *app);
