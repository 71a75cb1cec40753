/* One end of a JSON-RPC connection, on the event loop. It never waits for the other end.
 * Output goes out at the end of the turn, in peers_flush, after the state that it speaks of has
 * been saved. */
#pragma once

#include "base/json.h"
#include "ipc/message.h"

struct peer;

struct peer_callbacks {
    void (*message)(void *context, const struct message *message);
    /* The other end will send no more. May be NULL. Called from the loop, never from a call. */
    void (*ended)(void *context);
};

/* Takes over `fd`. A peer that `answers` replies to malformed lines, and stops reading while the
 * other end is far behind in taking its answers; others skip such lines and always read. */
struct peer *peer_open(int fd, bool answers, const struct peer_callbacks *callbacks, void *context);
/* No callback follows. The socket closes once every request has been answered and sent, or with
 * `now`, at once. */
void peer_close(struct peer *peer, bool now);
int peer_fd(const struct peer *peer);
/* Handles all that has arrived. */
void peer_drain(struct peer *peer);

/* Append whole lines to this. */
struct buffer *peer_output(struct peer *peer);
/* Sends copies of these along with the next output. */
void peer_attach(struct peer *peer, const int *fds, size_t count);
/* Dropped, with the connection, if the other end is far behind. */
void peer_notify(struct peer *peer, const char *method, struct slice params);
/* Counts of bytes since the start: ever appended, and of those, written to the socket. */
uint64_t peer_queued(const struct peer *peer);
uint64_t peer_sent(const struct peer *peer);
void peers_flush(void);

/* A request that is yet to be answered. Answering frees it. NULL stands for one that wants no
 * answer, and so does one whose client has left. */
struct request;

struct request *request_new(struct peer *peer, struct slice id);
/* While this holds, and it is unanswered, its peer is not read. */
void request_hold_others(struct request *request, bool hold);
void request_answer(struct request *request, struct slice result);
PRINTF(3, 4) void request_fail(struct request *request, int code, const char *text, ...);
/* Answers it with a response that came from elsewhere. */
void request_relay(struct request *request, const struct message *response);
void request_notify(struct request *request, const char *method, struct slice params);

/* What is in transit, for the next supervisor. */
/* Walks those that were closed and still owe answers; NULL gives the first. */
struct peer *peer_next_lingering(struct peer *peer);
void peer_save(struct buffer *out, const char *name, const struct peer *peer);
void peer_restore(struct peer *peer, const json_t *saved);
void request_save(struct buffer *out, const char *name, const struct request *request);
/* NULL unless its peer has been opened again, under the same descriptor. */
struct request *request_resume(const json_t *saved);
