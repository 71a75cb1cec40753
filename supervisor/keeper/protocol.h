/* What the keeper and the supervisor say to each other. FROZEN: a keeper runs for as long as the
 * machine does, under every later supervisor. Add operations; change none. */
#pragma once

#include <stdint.h>

/* What a supervisor inherits. Descriptors from KEEPER_FIRST_KEPT up are the ones kept for it. */
enum {
    KEEPER_LOCK_FD = 3, /* the state directory's lock */
    KEEPER_LINK_FD = 4, /* SOCK_SEQPACKET, carrying arrays of struct keeper_message */
    KEEPER_FIRST_KEPT = 5,
};

/* "first", "upgrade" or "crash": why this supervisor was started. */
#define KEEPER_REASON_VARIABLE "MOLT_KEEPER_REASON"

enum keeper_operation {
    /* To the keeper. */
    KEEPER_KEEP = 1,        /* hold the next attached descriptor as number `subject` */
    KEEPER_DROP = 2,        /* close number `subject` */
    KEEPER_ACKNOWLEDGE = 3, /* forget the oldest `value` exits */
    KEEPER_READY = 4,       /* this supervisor has taken over, and is the one to fall back to */
    KEEPER_UPGRADE = 5,     /* when this supervisor exits, run the attached program */
    KEEPER_FINISH = 6,      /* all has ended: when this supervisor exits, exit with `value` */
    KEEPER_NOTIFY = 7,      /* tell the service manager: a `value` of enum keeper_notice */
    KEEPER_OPEN_MEMORY = 8, /* send /proc/`subject`/mem back over the attached socket */

    /* To the supervisor. */
    KEEPER_EXITED = 64,    /* process `subject` ended with wait status `value` */
    KEEPER_SIGNALLED = 65, /* the keeper got signal `subject`, for the `value`th time */
};

enum keeper_notice {
    NOTICE_READY,
    NOTICE_RELOADING,
    NOTICE_STOPPING,
    NOTICE_WATCHDOG,
};

struct keeper_message {
    int32_t operation;
    int32_t subject;
    int32_t value;
};

/* The most messages, and so the most descriptors, in one packet. */
enum {
    KEEPER_BATCH = 128
};
