#include <signal.h>

#include "tests/unit/runner/stage.h"

static const char *report_of(const char *method, int signal)
{
    start_runner(fixture("wreck.so"), NULL);
    send_call(method, NULL);
    struct outcome outcome = finish_job(runner);
    CHECK_SAYING(outcome.status == 128 + signal, "%d: %s", outcome.status, outcome.err);
    return outcome.err;
}

SystemTest(crashes, a_report_names_the_address_and_static_functions)
{
    const char *report = report_of("stray", SIGSEGV);
    CHECK_CONTAINS(report, "crash: SIGSEGV at address 0x10\n  #0 write_nowhere (wreck.so+0x");
    CHECK_CONTAINS(report, "#1 stray (wreck.so+0x");
}

#ifdef __x86_64__
SystemTest(crashes, a_call_through_a_null_pointer_names_the_caller)
{
    CHECK_CONTAINS(report_of("nothing", SIGSEGV), "#0 call_nothing (wreck.so+0x");
}
#endif

SystemTest(crashes, a_stack_overflow_is_reported_down_to_its_origin)
{
    const char *report = report_of("overflow", SIGSEGV);
    CHECK_CONTAINS(report, "(stack overflow)\n  #0 descend");
    CHECK_CONTAINS(report, " times\n  #2 overflow (");
    CHECK_CONTAINS(report_of("elsewhere", SIGSEGV), " overflow_thread (");
}

#ifndef __SANITIZE_ADDRESS__
SystemTest(crashes, a_corrupt_heap_is_reported)
{
    const char *report = report_of("heap", SIGABRT);
    CHECK_CONTAINS(report, "crash: SIGABRT\n");
    CHECK_CONTAINS(report, " spoil_heap (");
}
#endif

SystemTest(crashes, the_event_hook_hears_of_a_fault)
{
    start_fixture("puppet.so", "");
    send_signal(runner->pid, SIGBUS);
    CHECK(finish_job(runner).status == 128 + SIGBUS && journal_count("v1 fault SIGBUS"));
}
