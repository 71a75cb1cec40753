/* Clients that ask without end, in the background, and never retry. The first number in an answer
 * is the version that served it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/units.h"

/* Set `app` for calls, or `address` for HTTP. The rest is optional. */
struct load_plan {
    const char *app;
    const char *method; /* "version" */
    const char *params;

    const char *address;
    const char *path; /* "/" */
    bool keep_alive;

    unsigned clients; /* 2 */
    millis pause;     /* between a client's requests: 2 */
};

enum {
    MOST_VERSIONS = 1024
};

struct load_report {
    size_t answered, failed; /* an HTTP status other than 200 is a failure */
    size_t went_back;        /* answers older than one that had come before they were asked for */
    int newest, last;        /* versions; -1 before the first answer */
    size_t by_version[MOST_VERSIONS];
    char first_failure[256];
};

struct load;

/* Returns once the first request has had its outcome. */
struct load *start_load(struct load_plan plan);
/* So far. */
struct load_report load_report(struct load *load);
int load_newest(struct load *load);
/* Waits for that many further outcomes. */
void await_requests(struct load *load, size_t count);
/* Lets the requests in flight end. */
struct load_report finish_load(struct load *load);
/* Also insists that some were answered, and none failed. */
struct load_report finish_flawless_load(struct load *load);
void end_loads(void);
