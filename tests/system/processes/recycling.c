/* Each trigger of a recycle, and what the wall clock may and may not do to them. */
#include <glob.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <time.h>

#include "tests/system/processes/apps.h"

enum {
    LEAD = 3, /* seconds from now to a time of day, for molt to start in */
    DAY = 24 * 60 * 60,
};

static struct tm in_utc(time_t moment)
{
    struct tm parts;
    gmtime_r(&moment, &parts);
    return parts;
}

static const char *time_of_day(time_t moment)
{
    struct tm parts = in_utc(moment);
    return text("%02d:%02d:%02d", parts.tm_hour, parts.tm_min, parts.tm_sec);
}

/* As a rule in TZ spells a moment. */
static const char *rule_at(time_t moment)
{
    return text("%d/%s", in_utc(moment).tm_yday, time_of_day(moment));
}

static void check_one_recycle(time_t at, time_t quiet_until)
{
    start_molt(ONE_APP(IDLE "recycle = { at = [\"%s\"]; };"), time_of_day(at));
    EVENTUALLY(status_number("a", "generation") == 2);
    EVENTUALLY(time(NULL) > quiet_until);
    CHECK(status_number("a", "generation") == 2);
    CHECK_CONTAINS(history_of("a"), "\"recycle\"");
}

SystemTest(processes, every_recycles_again_and_again_with_no_call_lost)
{
    put_module("app/m.so", 1, "");
    RUN_APP("module = \"app/m.so\"; recycle = { every = \"200ms\"; };");
    const char *snapshot = status_text("a", "snapshot");
    struct load *load = start_load((struct load_plan){.app = "a"});
    EVENTUALLY(status_number("a", "generation") > 3);
    finish_flawless_load(load);
    CHECK(status_is("a", "snapshot", snapshot) && status_number("a", "restarts") == 0);
    CHECK_CONTAINS(history_of("a"), "\"recycle\"");
    CHECK_CONTAINS(history_of("a"), "200ms");
}

SystemTest(processes, calls_recycles_after_that_many)
{
    put_module("app/m.so", 1, "");
    pid_t pid = RUN_APP("module = \"app/m.so\"; recycle = { calls = 5; };");
    for (int i = 0; i < 4; i++)
        CHECK(call_number("a", "pid") == pid);
    THROUGHOUT(100, status_number("a", "generation") == 1);
    CHECK(call_number("a", "pid") == pid);
    await_successor("a", pid);
    CHECK_CONTAINS(history_of("a"), "5 calls");
}

SystemTest(processes, memory_recycles_a_tree_that_has_grown)
{
    write_script("app", "[ -e grown ] && exec sleep 1000; touch grown\n"
                        "dd if=/dev/zero bs=40M count=1 | sleep 1000");
    start_molt(ONE_APP("command = \"./app\"; recycle = { memory = \"30MB\"; }; " QUICK));
    EVENTUALLY(status_number("a", "generation") == 2);
    CHECK_CONTAINS(history_of("a"), "30MB");
}

SystemTest(processes, at_recycles_at_a_local_time_of_day)
{
    setenv("TZ", "EAST-5:30", 1);
    time_t moment = time(NULL) + LEAD;
    check_one_recycle(moment + (5 * 60 + 30) * 60, moment);
}

/* In this zone summer time ends in a moment, and the two seconds before that come twice. */
SystemTest(processes, a_time_of_day_that_comes_twice_recycles_once)
{
    time_t change = time(NULL) + LEAD + 1;
    setenv("TZ", text("STD0DST-0:00:02,%s,%s", rule_at(change - DAY), rule_at(change + 2)), 1);
    check_one_recycle(change + 1, change + 1);
}

SystemTest(processes, a_time_of_day_that_is_skipped_recycles_once)
{
    time_t change = time(NULL) + LEAD + 1;
    setenv("TZ", text("STD0DST-0:00:02,%s,%s", rule_at(change), rule_at(change + DAY)), 1);
    check_one_recycle(change + 1, change + 1);
}

static const char *find_libfaketime(void)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("libfaketime does not work under AddressSanitizer");
#endif
    glob_t found;
    if (glob("/usr/lib*{,/*}/faketime/libfaketimeMT.so.1", GLOB_BRACE, NULL, &found) != 0)
        cr_skip_test("needs libfaketime");
    const char *path = text("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void step_clock(const char *offset)
{
    write_text("offset.new", offset);
    move_file("offset.new", "offset");
}

static const char *day_of_last_event(void)
{
    json_t *history = rpc("history", "{\"app\":\"ticking\"}").result;
    return text("%.10s",
                string_member(json_array_get(history, json_array_size(history) - 1), "time"));
}

SystemTest(processes, a_step_of_the_wall_clock_leaves_durations_alone)
{
    step_clock("+0");
    launch_molt((struct molt_plan){
        .config = "defaults = { env = [\"LD_PRELOAD=\"]; };\n"
                  "apps = ({ name = \"a\"; " IDLE "recycle = { every = \"1h\"; }; },\n"
                  "  { name = \"ticking\"; " IDLE "recycle = { every = \"100ms\"; }; });",
        .launch.env =
            WORDS(text("LD_PRELOAD=%s", find_libfaketime()),
                  text("FAKETIME_TIMESTAMP_FILE=%s", sandbox_path("offset")), "FAKETIME_NO_CACHE=1",
                  "FAKETIME_DONT_FAKE_MONOTONIC=1", "NO_FAKE_STAT=1")});
    /* libfaketime clears these away at exit, and `molt run` ends in an exec. */
    shm_unlink(text("/faketime_shm_%d", current_molt()->job->pid));
    sem_unlink(text("/faketime_sem_%d", current_molt()->job->pid));
    pid_t pid = await_running("a");
    static const char *const offsets[] = {"+1d", "-1d"};
    for (size_t i = 0; i < COUNT(offsets); i++) {
        const char *day = day_of_last_event();
        step_clock(offsets[i]);
        long generation = status_number("ticking", "generation");
        EVENTUALLY(status_number("ticking", "generation") > generation + 2);
        CHECK(!same_string(day_of_last_event(), day));
        long uptime = status_number("a", "uptime_ms");
        CHECK(domain_pid("a") == pid && uptime > 0 && uptime < HOUR);
    }
}

SystemTest(processes, files_dated_1970_and_next_year_deploy_once_each)
{
    put_module("app/m.so", 1, "");
    RUN_APP("module = \"app/m.so\";");
    static const char *const dates[] = {"@0", "next year", "@0"};
    for (int i = 0; i < (int)COUNT(dates); i++) {
        put_module("new.so", i + 2, "");
        shell("touch -d '%s' new.so; cp -p new.so app/m.so", dates[i]);
        EVENTUALLY(call_number("a", "version") == i + 2);
        THROUGHOUT(200, status_number("a", "generation") == i + 2);
    }
}
