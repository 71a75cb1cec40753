/* The supervisor's one event loop. Everything here is for the loop's own thread. */
#pragma once

#include <event2/event.h>

#include "base/units.h"

/* The signature of a libevent callback that needs only its context. */
#define ON_EVENT(name, context)                                                                    \
    static void name(__attribute__((unused)) evutil_socket_t event_fd,                             \
                     __attribute__((unused)) short event_kind,                                     \
                     __attribute__((unused)) void *(context))

void loop_init(void);
struct event_base *loop_base(void);
/* Runs until loop_quit. `after_turn` is called after each round of callbacks; it may be NULL. */
void loop_run(void (*after_turn)(void));
void loop_quit(void);
/* Long jobs share a couple of milliseconds of each turn, from the first time that this is asked.
 * Once it is true, they go on in the next turn. Each does one step regardless, so none starves. */
bool loop_turn_is_spent(void);

/* A timer that is not yet set. Free it, like a watch, with loop_forget. */
struct event *loop_timer(event_callback_fn callback, void *context);
/* NEVER unsets the timer; zero or less fires it in the next turn. */
void loop_set(struct event *timer, millis delay);
/* Calls back for as long as `fd` is ready for `what`. */
struct event *loop_watch(int fd, short what, event_callback_fn callback, void *context);
/* Frees the event, if any, and leaves NULL. */
void loop_forget(struct event **event);
