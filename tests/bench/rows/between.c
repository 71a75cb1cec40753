/* An echo of a small and of a large value, from another app and from a program that uses libmolt.
 */
#include <molt/client.h>
#include <string.h>

#include "tests/bench/fleet.h"

/* Microseconds for one call. */
static double time_libmolt(molt_client *client, const char *value, size_t count)
{
    double began = precise_ms();
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *answer = NULL;
        CHECK(molt_client_call(client, "s1", "echo", value, &answer) == 0);
    }
    return (precise_ms() - began) * 1000 / (double)count;
}

static void measure_calls(molt_client *client, size_t bytes, size_t count)
{
    char *value = memset(until_test_ends(allocate(bytes + 1, 1)), 'x', bytes);
    value[0] = value[bytes - 1] = '"';
    struct label size = size_label(bytes);
    struct measure between = {.work = text("A call between apps, %s each way", size.text),
                              .unit = "µs"};
    struct measure outside = {.work = "The same through libmolt", .unit = "µs"};
    for (size_t round = 0; round < sized(9, 2); round++) {
        struct answer timed = call_app("s0", "time", text("[%zu,%s]", count, value));
        CHECK_SAYING(timed.code == 0, "%s", timed.message);
        record(&between, "molt", json_number_value(timed.result));
        record(&outside, "molt", time_libmolt(client, value, count));
    }
    print_measure(&between);
    print_measure(&outside);
}

Row(14)
{
    struct fleet *fleet = start_fleet((struct fleet){.supervisor = &molt_supervisor,
                                                     .size = 2,
                                                     .program = fixture("bench-module.so"),
                                                     .settings = "may_call = \"s1\";"});
    talk_to(fleet);
    molt_client *client = molt_client_connect(fleet_path(fleet, "state"), NULL);
    CHECK(client);
    measure_calls(client, 10, sized(3000, 500));
    measure_calls(client, 1 << 20, sized(40, 10));
    molt_client_close(client);
}
