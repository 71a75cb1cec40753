/* From `molt start` until 50 domains run, and the memory of them and of any template. */
#include <math.h>

#include "tests/bench/fleet.h"

enum {
    DOMAINS = 50
};

static void record_domains(struct measure *start, struct measure *memory, const char *name,
                           const char *sharing)
{
    struct fleet *fleet = prepare_fleet(
        (struct fleet){.supervisor = &molt_supervisor,
                       .program = sandbox_path("app/crypto.so"),
                       .settings = text("instances = %d; sharing = \"%s\"; start = \"manual\";",
                                        DOMAINS, sharing)});
    launch_fleet(fleet);
    talk_to(fleet);
    AWAIT_STATE("s0", "stopped");
    pause_for(200);
    double before = sum_over(fleet, true, memory_of);

    struct connection *control = open_connection();
    double began = precise_ms(), ended = 0;
    send_request(control, "start", "{\"app\":\"s0\"}");
    for (size_t i = 0; i < DOMAINS; i++)
        ended = fmax(ended, await_report(fleet).time);
    CHECK(receive_answer(control).code == 0);
    record(start, name, ended - began);
    record(memory, name, sum_over(fleet, true, memory_of) - before);
    close_connection(control);
    kill_descendants();
}

Row(13)
{
    copy_file(fixture("bench-crypto.so"), "app/crypto.so");
    struct measure start = {.work = "Start 50 domains that need libcrypto, `sharing = \"host\"`",
                            .unit = "ms"};
    struct measure memory = {.work = "Their memory", .unit = "MiB"};
    for (size_t round = 0; round < sized(25, 2); round++) {
        record_domains(&start, &memory, "molt", "host");
        record_domains(&start, &memory, "`\"none\"`", "none");
    }
    aim_to_beat(&start, "`\"none\"`", 2);
    aim_to_beat(&memory, "`\"none\"`", 3);
    print_measure(&start);
    print_measure(&memory);
}
