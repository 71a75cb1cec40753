/* Sizes at and far past real use, in one test so that they do not run at once. It prints what it
 * measures, and asserts only what does not depend on speed. */
#include <signal.h>
#include <stdio.h>

#include "tests/extra/scale/stopwatch.h"
#include "tests/support/harness.h"

/* The first app's command is `first`. */
static void write_apps(unsigned count, const char *first, const char *start)
{
    AUTO_BUFFER struct buffer apps = {0};
    for (unsigned i = 0; i < count; i++)
        buffer_format(&apps, "%s{ name = \"a%u\"; command = \"%s\"; }", i ? "," : "", i,
                      i ? "sleep 1000" : first);
    write_config("log_level = \"error\"; defaults = { start = \"%s\"; ready = \"1ms\"; probation = "
                 "\"0s\"; };"
                 "apps = (%s);",
                 start, apps.bytes);
}

static void launch_in(const char *state)
{
    launch_molt((struct molt_plan){.state = state, .arguments = WORDS("--quiet", "molt.conf")})
        ->may_be_replaced = true;
}

static void print_memory(const char *what, const char *field)
{
    printf("| %s | %ld kB | |\n", what, process_number(supervisor_pid(), field));
}

static void configured_apps(unsigned count)
{
    write_apps(1, "sleep 1000", "manual");
    launch_in(text("configured%u", count));
    write_apps(count, "sleep 1000", "manual");
    TIMED ("a0", text("`apply` that adds %u stopped apps", count))
        MUST("apply");
    print_memory("... memory with them", "RssAnon");
    TIMED ("a0", "... `status` of them all")
        CHECK(VERB("status").status == 3);
    stop_molt();
}

static bool all_run(void)
{
    return VERB("status", "--brief").status == 0;
}

static void running_apps(void)
{
    write_apps(1000, "sleep 1000", "auto");
    launch_in("running");
    EVENTUALLY(all_run());
    EVENTUALLY(exists("running/apps/a999/state.json"));
    write_apps(1000, "sleep 2000", "auto");
    TIMED ("a1", "`apply` with one change among 1,000 running apps")
        CHECK_CONTAINS(MUST("apply"), "a0");
    TIMED ("a1", "... `status` of them all")
        MUST("status");
    TIMED ("a1", "... `upgrade`")
        MUST("upgrade");
    pid_t pids[100];
    for (size_t i = 0; i < COUNT(pids); i++)
        pids[i] = domain_pid(text("a%zu", i + 2));
    TIMED ("a1", "... 100 of them killed at once, until all run again") {
        for (size_t i = 0; i < COUNT(pids); i++)
            kill(pids[i], SIGKILL);
        for (size_t i = 0; i < COUNT(pids); i++)
            EVENTUALLY(domain_pid(text("a%zu", i + 2)) != pids[i]);
    }
    TIMED ("a1", "... `stop '*'`")
        MUST("stop", "*");
    TIMED ("a1", "... `start '*'`")
        MUST("start", "*");
    stop_molt();
}

static void instances(void)
{
    write_config("log_level = \"error\"; apps = ({ name = \"a\"; command = \"sleep 1000\"; "
                 "start = \"manual\"; ready = \"1ms\"; instances = 1000; },"
                 "{ name = \"b\"; command = \"sleep 1000\"; });");
    launch_in("instances");
    TIMED ("b", "`start` of an app with 1,000 instances")
        MUST("start", "a");
    TIMED ("b", "... `stop`")
        MUST("stop", "a");
    stop_molt();
}

static void start_module_in(const char *name)
{
    put_module(text("%s/m.so", name), 1, "");
    write_config("apps = ({ name = \"m\"; source = \"%s\"; module = \"m.so\"; start = \"manual\"; "
                 "probation = \"0s\"; });",
                 name);
    launch_in(text("%s-state", name));
}

static void deploys(const char *name, const char *what)
{
    start_module_in(name);
    TIMED ("m", text("First start from %s", what))
        MUST("start", "m");
    for (int version = 2; version <= 3; version++) {
        pause_for(version == 3 ? 3 * SECOND : 0);
        struct connection *holder = open_connection();
        send_request(holder, "hold", "{\"app\":\"m\"}");
        CHECK(receive_answer(holder).code == 0);
        put_module(text("%s/m.so", name), version, "");
        TIMED ("m", version == 2 ? "... `reload` of one changed file, straight after"
                                 : "... another, 3 s later")
            MUST("reload", "m");
        close_connection(holder);
    }
    TIMED ("m", "... `rollback`")
        MUST("rollback", "m");
    CHECK(call_number("m", "version") == 2);
    pause_for(3 * SECOND);
    pid_t victim = domain_pid("m");
    TIMED ("m", "... killed, until it answers again") {
        send_signal(victim, SIGKILL);
        EVENTUALLY(!is_alive(victim) && call_number("m", "version") == 2);
    }
    print_memory("... most memory so far", "VmHWM");
    stop_molt();
}

static void tree_of(unsigned files)
{
    const char *name = text("tree%u", files);
    shell("mkdir %s && cd %s && seq %u | xargs mkdir && "
          "for d in *; do echo $d/1 $d/2 $d/3 $d/4 $d/5 $d/6 $d/7 $d/8 $d/9 $d/10; done | xargs "
          "touch",
          name, name, files / 10);
    deploys(name, text("%u files, ten to a directory", files));
}

static void large_file(void)
{
    shell("mkdir large && yes | head -c 1G >large/blob");
    deploys("large", "a source with a file of 1 GB");
    remove_tree("large");
    remove_tree("large-state");
}

static void callers(void)
{
    start_module_in("called");
    MUST("start", "m");
    struct connection *clients[100];
    for (size_t i = 0; i < COUNT(clients); i++)
        clients[i] = open_connection();
    TIMED ("m", "100 callers at once, 500 calls each")
        for (int round = 0; round < 500; round++) {
            for (size_t i = 0; i < COUNT(clients); i++)
                send_request(clients[i], "call",
                             "{\"app\":\"m\",\"method\":\"echo\",\"params\":7}");
            for (size_t i = 0; i < COUNT(clients); i++)
                CHECK_CONTAINS(receive_line(clients[i]), "\"result\":7");
        }
    TIMED ("m", "100,000 writes to domain data, on 10,000 keys")
        for (int i = 0; i < 100000; i++) {
            AUTO_FREE char *params =
                format("{\"app\":\"m\",\"key\":\"k%d\",\"value\":%d}", i % 10000, i);
            send_request(clients[0], "data.set", params);
            CHECK_CONTAINS(receive_line(clients[0]), "\"result\"");
        }
    stop_molt();
}

static void logs(void)
{
    write_script("lines", "i=0; while [ $i -lt 500000 ]; do echo $((i += 1)); done");
    write_script("flood", "yes $(printf %075d 0) | head -c 760000000");
    write_config("defaults = { start = \"manual\"; restart = \"never\"; ready = \"1h\"; "
                 "start_timeout = \"2h\";"
                 "             log = { size = \"2GB\"; }; };"
                 "apps = ({ name = \"lines\"; command = \"./lines\"; }, { name = \"flood\"; "
                 "command = \"./flood\"; });");
    launch_in("logging");
    TIMED ("lines", "A shell writes 500,000 log lines, one write each")
        MUST("start", "lines");
    TIMED ("lines", "The same shell writing to a file")
        shell("./lines >plain");
    MUST("start", "flood");
    TIMED ("flood", "`logs` on a log of 1 GB")
        MUST("logs", "flood");
    TIMED ("flood", "... of all its 10,000,000 lines")
        CHECK(same_string(shell("molt logs -n 10000000 flood | wc -l"), "10000000\n"));
    stop_molt();
    remove_tree("logging");
}

/* With no timeout of its own; each wait in it has one. */
Test(scale, large_jobs_finish_and_the_supervisor_answers_meanwhile, .init = harness_open,
     .fini = harness_close)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("| Work | Took | Longest wait for `status` meanwhile |\n|---|---|---|\n");
    configured_apps(1000);
    configured_apps(10000);
    running_apps();
    instances();
    callers();
    logs();
    large_file();
    tree_of(50000);
    tree_of(200000);
    harness_check();
}
