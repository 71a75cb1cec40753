/* What can happen to an app. `history`, `events`, `on_event` and molt's log all read this one
 * stream. */
#pragma once

#include <stdint.h>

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

struct app_event {
    enum event_kind kind;
    unsigned generation;  /* 0 if none */
    const char *snapshot; /* NULL if none */
    uint64_t domain;      /* 0 if none */
    const char *cause;    /* why the generation began: "deploy", "recycle"...; NULL if none */
    const char *message;
};
