/* molt under a lack of disk, descriptors, processes and memory, and past its own limits. */
#include <signal.h>

#include "tests/support/harness.h"
#include "tests/support/survival.h"

static struct load *start_serving(struct launch launch)
{
    const char *address = free_address();
    put_module("app/m.so", 1, "");
    put_program("web", 1, "");
    launch_molt((struct molt_plan){
        .launch = launch,
        .config = text("defaults = { probation = \"0s\"; backoff = { max = \"200ms\"; }; };"
                       "apps = ({ name = \"m\"; module = \"app/m.so\"; },"
                       "        { name = \"web\"; command = \"./web\"; listen = \"%s\"; });",
                       address)});
    AWAIT_STATE("m", "running");
    AWAIT_STATE("web", "running");
    return start_load((struct load_plan){.address = address, .pause = 5});
}

static void limit_supervisor(pid_t pid, const char *user, const char *limit)
{
    struct job *job =
        start_job((struct launch){.user = user}, WORDS("prlimit", "-p", text("%d", pid), limit));
    CHECK(finish_job(job).status == 0);
}

static const char *own_limit(const char *option, const char *column)
{
    return shell("prlimit %s --raw --noheadings -o %s | tr -d '\\n'", option, column);
}

SystemTest(survival, with_no_free_descriptor_apps_go_on_and_molt_recovers)
{
    struct load *load = start_serving((struct launch){0});
    pid_t supervisor = supervisor_pid(), old = domain_pid("m");
    limit_supervisor(supervisor, NULL, "--nofile=3:");
    struct job *waiting = START_VERB("status", "web");
    put_module("app/m.so", 2, "");
    send_signal(old, SIGKILL);
    EVENTUALLY(contains(molt_output(), "Too many open files"));
    await_requests(load, 10);
    limit_supervisor(supervisor, NULL, text("--nofile=%s:", own_limit("--nofile", "HARD")));
    CHECK(finish_job(waiting).status == 0);
    EVENTUALLY(call_number("m", "version") == 2);
    finish_flawless_load(load);
}

SystemTest(survival, when_forks_fail_apps_go_on_and_molt_recovers)
{
    struct load *load = start_serving((struct launch){.user = ordinary_user()});
    pid_t supervisor = supervisor_pid(), old = domain_pid("m");
    limit_supervisor(supervisor, ordinary_user(), "--nproc=1:");
    send_signal(old, SIGKILL);
    EVENTUALLY(!status_count("m", "domains"));
    put_module("app/m.so", 2, "");
    THROUGHOUT(300, !status_is("m", "state", "running") && status_is("web", "state", "running"));
    limit_supervisor(supervisor, ordinary_user(),
                     text("--nproc=%s:", own_limit("--nproc", "SOFT")));
    EVENTUALLY(call_number("m", "version") == 2);
    finish_flawless_load(load);
}

SystemTest(survival, when_allocations_fail_apps_go_on_and_molt_recovers)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("the sanitizer's allocator reports this as a finding");
#endif
    struct load *load = start_serving((struct launch){0});
    pid_t supervisor = supervisor_pid(), module = domain_pid("m");
    current_molt()->may_be_replaced = true;
    limit_supervisor(supervisor, NULL, "--data=1:");
    CHECK(call_app("m", "echo", text("\"%08000000d\"", 0)).code == NO_ANSWER);
    EVENTUALLY(call_number("m", "version") == 1);
    CHECK(supervisor_pid() != supervisor && domain_pid("m") == module);
    finish_flawless_load(load);
}

SystemTest(survival, on_a_full_disk_apps_go_on_data_stays_whole_and_molt_recovers)
{
    if (RUN("unshare", "-rm", "true").status)
        cr_skip_test("needs user namespaces");
    start_molt("apps = ();");
    stop_molt();
    struct load *load = start_serving((struct launch){
        .wrapper = WORDS("unshare", "-rm", "sh", "-ec",
                         "mount -t tmpfs -o size=2m none state/apps; exec \"$@\"", "-")});
    const char *apps =
        text("/proc/%d/root%s", current_molt()->job->pid, sandbox_path("state/apps"));
    MUST("data", "m", "k", "1");
    shell("! head -c 3M /dev/zero >%s/filler", apps);
    CHECK_CONTAINS(VERB("data", "m", "k", text("\"%09000d\"", 2)).err, "No space left");
    put_module("app/m.so", 2, "");
    EVENTUALLY(contains(status_text("m", "source_ahead"), "No space left"));
    MUST("recycle", "m");
    kill_supervisor(SIGKILL);
    CHECK(same_string(MUST("data", "m", "k"), "1\n") && call_number("m", "version") == 1);

    shell("rm %s/filler", apps);
    EVENTUALLY(call_number("m", "version") == 2);
    EVENTUALLY(contains(read_text(text("%s/m/state.json", apps)), status_text("m", "snapshot")));
    MUST("data", "m", "k", "3");
    finish_flawless_load(load);
}

SystemTest(survival, past_the_limits_on_data_and_clients_molt_refuses_and_goes_on)
{
    struct load *load = start_serving((struct launch){.wrapper = WORDS("prlimit", "--nofile=200")});
    static const char set[] = "{\"app\":\"m\",\"key\":\"%s\",\"value\":\"%05000000d\"}";
    CHECK(rpc("data.set", "%s", text(set, "a", 0)).code == 0);
    CHECK_CONTAINS(rpc("data.set", "%s", text(set, "b", 0)).message, "the limit is 8MB");
    CHECK(rpc("data.set", "%s", text(set, "a", 1)).code == 0);
    CHECK_CONTAINS(VERB("data", "m", text("%02000d", 0), "1").err, "the limit is 1024 bytes");

    struct connection *idle[50];
    for (size_t i = 0; i < COUNT(idle); i++)
        idle[i] = open_connection();
    CHECK_CONTAINS(VERB("status").err, "too many clients");
    for (size_t i = 0; i < COUNT(idle); i++)
        close_connection(idle[i]);
    EVENTUALLY(call_number("m", "version") == 1);
    finish_flawless_load(load);
}

SystemTest(survival, an_instance_that_cannot_be_replaced_does_not_take_the_others_down)
{
    put_module("app/m.so", 1, "");
    start_molt("apps = ({ name = \"m\"; module = \"app/m.so\"; instances = 2; probation = \"0s\";"
               "          backoff = { max = \"200ms\"; }; });");
    AWAIT_STATE("m", "running");
    pid_t supervisor = supervisor_pid(), first = domain_pid("m");
    pid_t second = (pid_t)status_number("m", "domains.1.pid");
    move_file("state/apps/m/manifests", "manifests");
    shell("ln -s manifests state/apps/m/manifests");
    send_signal(first, SIGKILL);
    EVENTUALLY(contains(molt_output(), "Too many levels"));
    shell("rm state/apps/m/manifests && mv manifests state/apps/m");
    EVENTUALLY(status_is("m", "domains.1.state", "running"));
    CHECK(domain_pid("m") == second && supervisor_pid() == supervisor);
}

SystemTest(survival, a_supervisor_takes_over_although_it_cannot_write_its_state)
{
    struct load *load = start_serving((struct launch){.user = ordinary_user()});
    shell("chmod 400 state/last-id state/format");
    for (int i = 0; i < 2; i++) {
        long id = status_number("m", "domains.0.id");
        kill_supervisor(SIGKILL);
        MUST("restart", "m");
        CHECK(status_number("m", "domains.0.id") > id);
    }
    finish_flawless_load(load);
}

SystemTest(survival, an_exit_that_could_not_be_handled_is_kept_for_the_next_supervisor)
{
    start_molt("apps = ({ name = \"a\"; command = \"until [ -e go ]; do sleep 0.01; done; exit 7\";"
               "          restart = \"never\"; ready = \"1ms\"; });")
        ->may_be_replaced = true;
    AWAIT_STATE("a", "running");
    pid_t supervisor = supervisor_pid(), app = domain_pid("a");
    limit_supervisor(supervisor, NULL, "--nofile=3:");
    write_text("go", "");
    EVENTUALLY(!exists(text("/proc/%d", app)));
    pause_for(100);
    send_signal(supervisor, SIGKILL);
    AWAIT_STATE("a", "failed");
    CHECK_CONTAINS(status_text("a", "last_error"), "status 7");
}

SystemTest(survival, a_health_command_cannot_fill_memory_with_its_output)
{
    start_molt("apps = ({ name = \"a\"; command = \"sleep 1000\"; ready = \"1ms\";"
               "          health = { command = \"yes || touch refused\"; timeout = \"1h\"; }; });");
    AWAIT_STATE("a", "running");
    CHECK(exists("refused"));
}

static void start_sleeper(struct launch launch)
{
    launch_molt((struct molt_plan){
        .launch = launch,
        .config = "apps = ({ name = \"a\"; command = \"sleep 1000\"; ready = \"1ms\"; });"});
    AWAIT_STATE("a", "running");
    current_molt()->may_be_replaced = true;
}

static void check_stopped_for_good(void)
{
    pid_t old = supervisor_pid();
    send_signal(old, SIGKILL);
    EVENTUALLY(status_number(NULL, "supervisor.pid") > 0 && supervisor_pid() != old);
    THROUGHOUT(200, status_is("a", "state", "stopped") && !count_processes("sleep 1000"));
}

SystemTest(survival, a_limit_on_file_size_does_not_undo_a_stop)
{
    start_sleeper((struct launch){.wrapper = WORDS("prlimit", "--fsize=50000")});
    for (int i = 0; i < 40; i++)
        MUST("restart", "a");
    MUST("stop", "a");
    check_stopped_for_good();
}

SystemTest(survival, a_verb_that_cannot_be_recorded_says_so_and_is_recorded_later)
{
    start_sleeper((struct launch){0});
    pid_t supervisor = supervisor_pid();
    limit_supervisor(supervisor, NULL, "--fsize=10:");
    struct outcome stop = VERB("stop", "a");
    CHECK(stop.status == 1 && status_is("a", "state", "stopped"));
    CHECK_CONTAINS(stop.err, "cannot write its records (File too large)");
    CHECK_CONTAINS(VERB("apply").err, "cannot write its records");
    CHECK(VERB("upgrade").status == 1 && supervisor_pid() == supervisor);
    limit_supervisor(supervisor, NULL, text("--fsize=%s:", own_limit("--fsize", "HARD")));
    EVENTUALLY(contains(molt_output(), "the records are written again"));
    check_stopped_for_good();
}
