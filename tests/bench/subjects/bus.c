/* Both ends of a D-Bus call, with sd-bus.
 *
 *     bench-bus ADDRESS          serves Echo
 *     bench-bus ADDRESS COUNT    calls it, and prints the microseconds that a call took */
#include <stdio.h>
#include <stdlib.h>
#include <systemd/sd-bus.h>

#include "tests/bench/subjects/report.h"

#define NAME "molt.Bench"

static int echo(sd_bus_message *call, void *unused, sd_bus_error *error)
{
    (void)unused;
    (void)error;
    int32_t value;
    int result = sd_bus_message_read(call, "i", &value);
    return result < 0 ? result : sd_bus_reply_method_return(call, "i", value);
}

static int serve(sd_bus *bus)
{
    if (sd_bus_add_object(bus, NULL, "/", echo, NULL) < 0 || sd_bus_request_name(bus, NAME, 0) < 0)
        return 1;
    send_report();
    for (int handled; (handled = sd_bus_process(bus, NULL)) >= 0;)
        if (!handled)
            sd_bus_wait(bus, UINT64_MAX);
    return 1;
}

static int call(sd_bus *bus, long count)
{
    double began = precise_ms();
    for (long i = 0; i < count; i++)
        if (sd_bus_call_method(bus, NAME, "/", NAME, "Echo", NULL, NULL, "i", 7) < 0)
            return 1;
    printf("%f\n", (precise_ms() - began) * 1000 / (double)count);
    return 0;
}

int main(int argc, char **argv)
{
    sd_bus *bus;
    const char *name;
    if (argc < 2 || sd_bus_new(&bus) < 0 || sd_bus_set_address(bus, argv[1]) < 0 ||
        sd_bus_set_bus_client(bus, 1) < 0 || sd_bus_start(bus) < 0 ||
        sd_bus_get_unique_name(bus, &name) < 0)
        return 1;
    return argc < 3 ? serve(bus) : call(bus, strtol(argv[2], NULL, 10));
}
