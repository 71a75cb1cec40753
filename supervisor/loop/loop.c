#include "supervisor/loop/loop.h"

#include <stdlib.h>

#define SHARE ((micros)2000)

static struct event_base *base;
static bool quitting;
static micros share_ends; /* 0 until it is asked for in this turn */

void loop_init(void)
{
    struct event_config *config = event_config_new();
    if (!config)
        abort();
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV |
                                      EVENT_BASE_FLAG_NO_CACHE_TIME);
    base = event_base_new_with_config(config);
    event_config_free(config);
    if (!base)
        abort();
}

struct event_base *loop_base(void)
{
    return base;
}

void loop_run(void (*after_turn)(void))
{
    while (!quitting) {
        share_ends = 0;
        event_base_loop(base, EVLOOP_ONCE | EVLOOP_NO_EXIT_ON_EMPTY);
        if (after_turn)
            after_turn();
    }
    quitting = false;
}

void loop_quit(void)
{
    quitting = true;
}

bool loop_turn_is_spent(void)
{
    micros now = monotonic_micros();
    if (!share_ends)
        share_ends = now + SHARE;
    return now >= share_ends;
}

static struct event *new_event(int fd, short what, event_callback_fn callback, void *context)
{
    struct event *event = event_new(base, fd, what, callback, context);
    if (!event)
        abort();
    return event;
}

struct event *loop_timer(event_callback_fn callback, void *context)
{
    return new_event(-1, 0, callback, context);
}

void loop_set(struct event *timer, millis delay)
{
    if (delay == NEVER) {
        event_del(timer);
        return;
    }
    if (delay < 0)
        delay = 0;
    event_add(timer, &(struct timeval){delay / SECOND, delay % SECOND * 1000});
}

struct event *loop_watch(int fd, short what, event_callback_fn callback, void *context)
{
    struct event *event = new_event(fd, (short)(what | EV_PERSIST), callback, context);
    event_add(event, NULL);
    return event;
}

void loop_forget(struct event **event)
{
    if (*event)
        event_free(*event);
    *event = NULL;
}
