/* States for apps to be in when the working tree takes over. A test plays one scene or several. */
#pragma once

#include "tests/extra/released/released.h"

struct scene {
    /* Writes the sources, and adds the apps to the config. */
    void (*configure)(void);
    /* Under the released molt, brings them to a state that lasts until `carry_on`. */
    void (*arrange)(void);
    /* Checks that the working tree goes on from there, and leaves nothing that delays a shutdown.
     */
    void (*carry_on)(void);
};

/* At rest, in resting.c. */
extern const struct scene site, counter, handles, local_sockets, not_running, behind_source,
    services;
/* In the middle of something, in unfinished.c. */
extern const struct scene holds, backoffs, candidates, fallback, stops, drains, conversations,
    partial_lines;

#define SCENES(...) ((const struct scene *const[]){__VA_ARGS__, NULL})
#define ALL_SCENES                                                                                 \
    &site, &counter, &handles, &local_sockets, &not_running, &behind_source, &services, &holds,    \
        &backoffs, &candidates, &fallback, &stops, &drains, &conversations, &partial_lines

/* Where the apps "web" and "local" listen. */
extern const char *site_address;
#define LOCAL_ADDRESS "unix:local.sock"

/* Starts the released molt with these scenes, and arranges them. */
void arrange_scenes(const struct scene *const *scenes);
void carry_on_scenes(void);
/* A supervisor that takes over looks at each source again. */
void await_sources_at_rest(void);
