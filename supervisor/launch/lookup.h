/* Who a release runs as, and where its source really is. A directory service or a network mount can
 * take seconds to say, so this is found out off the loop. */
#pragma once

#include "supervisor/apps/apps.h"
#include "supervisor/process/identity.h"

struct lookup {
    bool done; /* until then, nothing else may be read */
    struct identity user;
    struct failure no_user;
    gid_t socket_group;
    char *group_error;
    char *resolved_source; /* NULL if there is none, or it is missing */
    bool source_is_public; /* everyone may pass through the directories above it */

    /* The question, and who asks it. */
    struct settings *settings, *source_settings;
    char *snapshot;
    bool owner_known;
    uid_t owner;
    struct app *app;
    void (*found)(void *context); /* NULL once nobody waits */
    void *context;
};

/* `found` follows from the loop, unless there was nothing to wait for and it is done on return. */
struct lookup *lookup_begin(struct app *app, struct settings *settings, const char *snapshot,
                            void (*found)(void *context), void *context);
/* Frees it, if there is one, and leaves NULL. No callback follows. */
void lookup_end(struct lookup **pointer);
/* If not, an app with these settings runs as molt does. */
bool lookup_takes_time(const struct settings *settings);
/* False if it found no user. */
bool lookup_has_user(const struct lookup *lookup, struct failure *failure);
/* Whether an app with these settings runs as whoever controls its source. */
bool runs_as_owner(const struct settings *settings);
