#include <signal.h>

#include "tests/support/harness.h"

/* Nothing tells when a listener has subscribed, but its hearing something. */
static struct job *listen_to(const char *const *arguments, const char *app)
{
    struct job *listener = start_verb((struct launch){0}, arguments);
    EVENTUALLY(MUST("recycle", app) && contains(job_out(listener), "live"));
    return listener;
}

SystemTest(events, listeners_and_molts_log_tell_what_history_does)
{
    start_molt("defaults = { ready = \"20ms\"; };"
               "apps = ({ name = \"first\"; command = \"sleep 600\"; },"
               "        { name = \"second\"; command = \"sleep 600\"; });");
    AWAIT_STATE("first", "running");
    AWAIT_STATE("second", "running");
    struct job *person = listen_to(WORDS("events"), "first");
    struct job *program = listen_to(WORDS("events", "--json", "first"), "first");
    MUST("stop", "second");
    send_signal(domain_pid("first"), SIGKILL);
    EVENTUALLY(contains(job_out(program), "\"restarted\""));
    EVENTUALLY(contains(job_out(person), "first  crashed"));
    CHECK_CONTAINS(job_out(person), "second  stopped");
    CHECK(!contains(job_out(program), "second"));
    CHECK_CONTAINS(read_text("state/logs/molt.log"), ") crashed: ");

    write_text("heard", job_out(program));
    const char *crash = json_shown(json_parsed(shell("grep '\"crashed\"' heard")));
    CHECK_CONTAINS(json_shown(json_parsed(MUST("history", "--json", "first"))), crash);
    stop_molt();
    CHECK(finish_job(person).status == 4);
}

SystemTest(events, on_event_runs_for_the_named_events_only)
{
    write_script("hook", "cat > $MOLT_EVENT.json; echo \"$MOLT_APP $MOLT_EVENT\" >> told");
    start_molt("apps = ({ name = \"app\"; command = \"sleep 600\"; ready = \"20ms\";"
               "  on_event = { command = \"./hook\"; events = [\"crashed\", \"stopped\"]; }; });");
    AWAIT_STATE("app", "running");
    send_signal(domain_pid("app"), SIGKILL);
    EVENTUALLY(count_events("app", "restarted") == 1 && exists("told"));
    MUST("stop", "app");
    EVENTUALLY(same_string(read_text("told"), "app crashed\napp stopped\n"));
    cr_assert_str_eq(string_member(json_parsed(read_text("crashed.json")), "event"), "crashed");
}

SystemTest(events, a_hook_that_hangs_or_is_missing_holds_nothing_up)
{
    start_molt("defaults = { ready = \"20ms\"; };"
               "shutdown_timeout = \"500ms\";"
               "apps = ({ name = \"hangs\"; command = \"sleep 600\"; on_event = \"sleep 601\"; },"
               "        { name = \"missing\"; command = \"sleep 600\"; on_event = "
               "[\"./no-such-hook\"]; });");
    AWAIT_STATE("hangs", "running");
    AWAIT_STATE("missing", "running");
    MUST("recycle", "hangs", "missing");
    EVENTUALLY(contains(molt_output(), "no-such-hook"));
}
