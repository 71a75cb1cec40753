/* Tests that begin under a released molt and go on under the working tree's.
 *
 * A failure here means that users could not upgrade. What a released commit stores or hands over
 * never changes, so it is the working tree that has to be mended. */
#pragma once

#include <criterion/parameterized.h>

#include "tests/support/harness.h"
#include "tests/support/survival.h"

struct released_commit {
    char id[41];
};

/* As SystemTest, once for each line of commits.txt. */
#define ReleasedTest(name)                                                                         \
    static void name##_body(void);                                                                 \
    ParameterizedTestParameters(released, name)                                                    \
    {                                                                                              \
        return released_commits();                                                                 \
    }                                                                                              \
    ParameterizedTest(struct released_commit *commit, released, name, .init = harness_open,        \
                      .fini = harness_close, .timeout = TEST_TIMEOUT)                              \
    {                                                                                              \
        use_commit(commit);                                                                        \
        name##_body();                                                                             \
        harness_check();                                                                           \
    }                                                                                              \
    static void name##_body(void)

struct criterion_test_params released_commits(void);
void use_commit(const struct released_commit *commit);

/* Adds an entry to the config that start_released writes. */
PRINTF(2, 3) void add_app(const char *name, const char *keys, ...);
void start_released(void);
/* From here on, verbs are the working tree's too. */
void upgrade_to_working_tree(void);
/* Shuts molt down, and runs the working tree's on the same config and state directory. */
void restart_as_working_tree(void);

/* Writes the fixture and has it deployed before it returns. */
void deploy_program(const char *app, int version);
void deploy_module(const char *app, int version);
/* Until the live generation has passed probation, and no older one is left. */
void await_proven(const char *app);
long data_number(const char *app, const char *key);

/* Fails unless `found` has all that `expected` has, with the same values. It may have more members,
 * and may leave out those that are zero, false or empty, as readers take them so. Members whose
 * paths match one of the globs in `changing`, such as "apps.*.uptime_ms", need only be there. */
void check_carried_over(const char *what, json_t *expected, json_t *found,
                        const char *const *changing);
