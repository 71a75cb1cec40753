#include <pthread.h>
#include <stdlib.h>

#include "plugins/dashboard/dashboard.h"

enum {
    MOST_PENDING = 64
};

struct trip {
    struct errand errand;
    pthread_t thread;
    struct event *back;
};

static unsigned pending;

unsigned errands_pending(void)
{
    return pending;
}

static void trip_free(struct trip *trip)
{
    if (trip->back)
        event_free(trip->back);
    if (trip->errand.body)
        evbuffer_free(trip->errand.body);
    free(trip->errand.app);
    free(trip);
}

static void *travel(void *context)
{
    struct trip *trip = context;
    trip->errand.run(&trip->errand);
    event_active(trip->back, 0, 0);
    return NULL;
}

/* libevent keeps a request whose client has left until it is answered. */
static void on_back(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct trip *trip = context;
    const struct errand *errand = &trip->errand;
    pthread_join(trip->thread, NULL);
    if (errand->request) {
        evbuffer_add_buffer(evhttp_request_get_output_buffer(errand->request), errand->body);
        reply(errand->request, errand->status, errand->type);
    }
    trip_free(trip);
    pending--;
}

void errand_start(struct event_base *base, struct errand errand)
{
    struct trip *trip = calloc(1, sizeof *trip);
    if (!trip)
        abort();
    trip->errand = errand;
    trip->errand.body = evbuffer_new();
    trip->back = event_new(base, -1, 0, on_back, trip);
    if (pending < MOST_PENDING && trip->errand.body && trip->back &&
        pthread_create(&trip->thread, NULL, travel, trip) == 0) {
        pending++;
        return;
    }
    if (errand.request)
        refuse(errand.request, HTTP_SERVUNAVAIL, "too many requests are waiting for molt");
    trip_free(trip);
}
