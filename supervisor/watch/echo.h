/* Tells an app that triggers its own deploys from a user who deploys often. The sign is that,
 * deploy after deploy and soon after each, the same few files change, and none of them is code. */
#pragma once

#include "supervisor/settings/settings.h"
#include "supervisor/watch/change_set.h"

struct echo {
    bool starting;
    bool while_starting; /* the changes's first change came then */
    millis last_deploy;  /* or the end of its start; 0 if there was none */
    uint64_t files;      /* a hash of the names that changed for it */
    unsigned score;
};

/* How much longer the changes must wait, and then `*file` is one to blame. */
millis echo_delay(const struct echo *echo, const struct settings *settings,
                  const struct change_set *changes, const char **file);
/* The changes becomes a deploy. */
void echo_record(struct echo *echo, const struct settings *settings,
                 const struct change_set *changes);
