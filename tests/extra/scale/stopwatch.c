#include "tests/extra/scale/stopwatch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/harness.h"

static pthread_t asker;
static atomic_bool running;
static millis began, longest;
static struct connection *connection;

static void *ask_often(void *request)
{
    for (struct slice line; running; pause_for(2)) {
        millis asked = monotonic_now();
        if (!stream_send_all(connection->fd, request, strlen(request)) ||
            !try_receive(connection, &line))
            break;
        longest = monotonic_now() - asked > longest ? monotonic_now() - asked : longest;
    }
    return NULL;
}

void stopwatch_start(const char *app)
{
    struct buffer request = {0};
    add_request(&request, 1, "status", slice_of(text("{\"app\":\"%s\",\"usage\":false}", app)));
    connection = open_connection();
    longest = 0;
    running = true;
    CHECK(pthread_create(&asker, NULL, ask_often, until_test_ends(request.bytes)) == 0);
    began = monotonic_now();
}

void stopwatch_stop(const char *work)
{
    millis took = monotonic_now() - began;
    running = false;
    pthread_join(asker, NULL);
    close_connection(connection);
    printf("| %s | %jd ms | %jd ms |\n", work, (intmax_t)took, (intmax_t)longest);
}
