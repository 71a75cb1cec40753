/* What can happen to an app. `history`, `events`, `on_event` and molt's log all read this one
 * stream. */
#pragma once

enum event_kind {
    EVENT_TRYING, /* a candidate begins */
    EVENT_LIVE,
    EVENT_REJECTED,
    EVENT_OVERTAKEN,
    EVENT_PROVEN,
    EVENT_ROLLED_BACK,
    EVENT_RETIRED, /* a generation's last domain is gone */
    EVENT_CRASHED,
    EVENT_UNHEALTHY,
    EVENT_RESTARTED,
    EVENT_BACKOFF,
    EVENT_EXITED, /* ended for good, successfully */
    EVENT_FAILED, /* ended for good, not so */
    EVENT_STOPPED,
    EVENT_WARNING,
    EVENT_KINDS,
};

/* As users write them: "rolled-back". */
extern const char *const event_names[EVENT_KINDS];
