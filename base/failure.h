/* Why something failed, for callers that must decide by it and not only pass the words on. */
#pragma once

#include "base/memory.h"

struct failure {
    char *text; /* for the user; NULL while nothing has failed */
    int cause;  /* the errno with which the system refused; 0 for any other failure */
};

#define AUTO_FAILURE __attribute__((cleanup(failure_free)))

/* Both give false, and keep errno. The second takes it as the cause, and adds its description. */
#define FAIL_BECAUSE(failure, cause, ...) (failure_set(failure, cause, __VA_ARGS__), false)
#define FAIL_ERRNO(failure, ...) (failure_set_errno(failure, __VA_ARGS__), false)

PRINTF(3, 4) void failure_set(struct failure *failure, int cause, const char *text, ...);
PRINTF(2, 3) void failure_set_errno(struct failure *failure, const char *text, ...);
void failure_free(struct failure *failure);
