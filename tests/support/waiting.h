/* Tests wait for conditions, not for times. A failure shows molt's log, status and processes. */
#pragma once

#include <criterion/criterion.h>

#include "base/units.h"
#include "tests/support/sandbox.h"

/* The limit of every wait in the harness. Generous, as the machine may be loaded. */
#define PATIENCE (30 * SECOND)

void pause_for(millis duration);
/* Pauses before another look at a condition. False once patience has run out. */
bool keep_waiting(millis since);
/* What a person needs to see when a system test fails. */
const char *diagnosis(void);

/* As cr_assert, with the diagnosis. */
#define CHECK(condition) CHECK_SAYING(condition, "%s", #condition)
#define CHECK_SAYING(condition, ...)                                                               \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_test(__FILE__, __LINE__, __VA_ARGS__);                                            \
    } while (0)

#define CHECK_CONTAINS(whole, part) check_contains(__FILE__, __LINE__, whole, part)

#define EVENTUALLY(condition) EVENTUALLY_SAYING(condition, "never true: %s", #condition)
#define EVENTUALLY_SAYING(condition, ...)                                                          \
    for (millis since_ = monotonic_now(); !(condition);)                                           \
    CHECK_SAYING(keep_waiting(since_), __VA_ARGS__)

/* For what must not happen: the condition holds whenever it is looked at during that time. */
#define THROUGHOUT(duration, condition)                                                            \
    for (millis until_ = monotonic_now() + (duration); monotonic_now() < until_; pause_for(20))    \
    CHECK_SAYING(condition, "stopped being true: %s", #condition)

_Noreturn PRINTF(3, 4) void fail_test(const char *file, int line, const char *pattern, ...);
void check_contains(const char *file, int line, const char *whole, const char *part);
