/* Sizes far past real use. These print times, and assert only what does not depend on them. */
#include <stdio.h>

#include "tests/support/harness.h"

static millis time_status(const char *params)
{
    millis began = clock_ms();
    CHECK(rpc("status", "%s", params).code == 0);
    return clock_ms() - began;
}

static void configure_apps(unsigned count)
{
    AUTO_BUFFER struct buffer config = {0};
    for (unsigned i = 0; i < count; i++)
        buffer_format(&config,
                      "%s{ name = \"a%u\"; command = \"sleep 1000\"; start = \"manual\"; }",
                      i ? "," : "", i);
    millis began = clock_ms();
    start_molt("apps = (%s);", config.bytes);
    MUST("apply");
    millis started = clock_ms() - began;
    printf("%6u apps: ready in %4jd ms, %6ld kB, status of one %jd ms, of all %jd ms\n", count,
           started, process_number(supervisor_pid(), "RssAnon"), time_status("{\"app\":\"a0\"}"),
           time_status("{}"));
    CHECK(status_count(NULL, "apps") == count);
    stop_molt();
}

static void snapshot_files(unsigned count)
{
    shell("mkdir s%u && cd s%u && seq 200 | xargs mkdir && for d in *; do (cd $d && seq %u | xargs "
          "touch); done",
          count, count, count / 200);
    put_module(text("s%u/m.so", count), 1, "");
    millis began = clock_ms(), slowest = 0;
    launch_molt((struct molt_plan){
        .state = text("state%u", count),
        .config = text("apps = ({ name = \"m\"; source = \"s%u\"; module = \"m.so\"; });", count)});
    while (!status_is("m", "state", "running")) {
        millis took = time_status("{}");
        slowest = took > slowest ? took : slowest;
        CHECK(clock_ms() - began < 4 * PATIENCE);
        pause_for(10);
    }
    printf("%6u files: running in %5jd ms, at most %6ld kB, slowest status meanwhile %jd ms\n",
           count, clock_ms() - began, process_number(supervisor_pid(), "VmHWM"), slowest);
    CHECK(count_entries(text("state%u/apps/m/current/200", count)) == count / 200);
    stop_molt();
}

SystemTest(scale, ten_thousand_apps_and_two_hundred_thousand_files)
{
    configure_apps(1000);
    configure_apps(10000);
    snapshot_files(20000);
    snapshot_files(200000);
}
