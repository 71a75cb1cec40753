#include "tests/support/harness.h"

#include <glob.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPORTS "sanitizer"

static void prepare_environment(void)
{
    static const char *const unwanted[] = {"NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID",
                                           "LISTEN_FDS",    "LISTEN_PID",    "PORT",
                                           "NO_COLOR",      "BXFI_MAP",      "NODE_EXTRA_CA_CERTS"};
    for (size_t i = 0; i < COUNT(unwanted); i++)
        unsetenv(unwanted[i]);
    setenv("TEST_SANDBOX", sandbox_path("."), 1);
    setenv("XDG_STATE_HOME", sandbox_path("xdg"), 1);
    setenv("MOLT_STATE_DIR", sandbox_path("state"), 1);
    setenv("PATH", text("%s/bin:%s:/usr/sbin:/sbin", BUILD_DIRECTORY, getenv("PATH")), 1);
    /* Fixtures crash on purpose, and must then die of their signal. */
    const char *options = text("log_path=%s/report:abort_on_error=1:halt_on_error=1:handle_segv=0:"
                               "handle_sigbus=0:verify_asan_link_order=0:print_stacktrace=1",
                               sandbox_path(REPORTS));
    setenv("ASAN_OPTIONS", options, 1);
    setenv("UBSAN_OPTIONS", options, 1);
}

void harness_open(void)
{
    sandbox_open();
    cr_assert(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prepare_environment();
    make_directory(REPORTS);
    write_text("journal", "");
    cr_assert(chmod(REPORTS, 0777) == 0 && chmod("journal", 0666) == 0);
}

static void check_sanitizer_reports(void)
{
    glob_t found;
    if (glob(sandbox_path(REPORTS "/*"), 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *report = read_text(found.gl_pathv[i]);
        /* A process that is killed during its leak check leaves a mere complaint. */
        if (contains(report, "ERROR:") || contains(report, "runtime error:"))
            cr_expect_fail("%s", report);
    }
    globfree(&found);
}

void harness_check(void)
{
    end_loads();
    stop_every_molt();
    end_jobs();
    check_sanitizer_reports();
    EVENTUALLY_SAYING(count_descendants(getpid()) == 0, "processes were left");
}

void harness_close(void)
{
    kill_descendants();
    end_loads();
    sandbox_close();
}

void skip_unless_root(void)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
}

const char *ordinary_user(void)
{
    return geteuid() == 0 ? "nobody" : NULL;
}
