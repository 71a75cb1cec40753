/* The one header of a system test.
 *
 *     SystemTest(deploy, a_copied_module_goes_live)
 *     {
 *         put_module("app/m.so", 1, "");
 *         start_molt("apps = ({ name = \"m\"; module = \"app/m.so\"; });");
 *         AWAIT_STATE("m", "running");
 *         struct load *load = start_load((struct load_plan){.app = "m"});
 *         put_module("app/m.so", 2, "start=100ms");
 *         EVENTUALLY(load_newest(load) == 2);
 *         finish_flawless_load(load);
 *     }
 *
 * A test is a process of its own, whose working directory is its sandbox. Strings, JSON and
 * structures that the harness returns last until the test ends: never free them. A harness function
 * that cannot do its job fails the test, so call them from the test's own thread only. */
#pragma once

#include <criterion/criterion.h>

#include "base/strings.h"
#include "tests/support/fixtures.h"
#include "tests/support/http.h"
#include "tests/support/jobs.h"
#include "tests/support/load.h"
#include "tests/support/molt.h"
#include "tests/support/processes.h"
#include "tests/support/rpc.h"
#include "tests/support/sandbox.h"
#include "tests/support/waiting.h"

/* One for all: in a parallel run, Criterion's timeouts cancel each other unless they are equal. */
#define TEST_TIMEOUT 150

/* Criterion does not count what fails in a test's `.fini`, so the checks are part of the body. */
#define SystemTest(suite, name)                                                                    \
    static void suite##_##name##_body(void);                                                       \
    Test(suite, name, .init = harness_open, .fini = harness_close, .timeout = TEST_TIMEOUT)        \
    {                                                                                              \
        suite##_##name##_body();                                                                   \
        harness_check();                                                                           \
    }                                                                                              \
    static void suite##_##name##_body(void)

/* Opens the sandbox, puts `molt` on the PATH, and adopts orphans, so that all that the test starts
 * stays among its descendants. */
void harness_open(void);
/* Ends loads and jobs, and shuts each molt down. Fails unless that went cleanly, no supervisor had
 * been replaced, no process is left and no sanitizer reported. */
void harness_check(void);
/* Kills the test's descendants and removes the sandbox. */
void harness_close(void);

void skip_unless_root(void);
/* "nobody" under root, else NULL: as a `user`, either means an ordinary one. */
const char *ordinary_user(void);
