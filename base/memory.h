/* Allocation that cannot fail, and clean-up bound to a scope.
 *
 * Out of memory, a process aborts: the keeper starts a new supervisor, which is one tested path
 * where a check after every allocation would be thousands of untested ones. */
#pragma once

/* Every file of molt includes this one, and so has the C library's basics. */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(text, first) __attribute__((format(printf, text, first)))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

#define AUTO_FREE __attribute__((cleanup(free_at)))
#define AUTO_CLOSE __attribute__((cleanup(close_at), unused))

/* Zeroed. */
NEVER_NULL void *allocate(size_t count, size_t size);
NEVER_NULL void *reallocate(void *memory, size_t count, size_t size);
/* For an array that grows only through this. It doubles at powers of two, so needs no capacity. */
NEVER_NULL void *room_for_one_more(void *items, size_t count, size_t size);
#define NEW(type) ((type *)allocate(1, sizeof(type)))

/* NULL stays NULL. */
char *copy_string(const char *text);
NEVER_NULL char *copy_bytes(const char *bytes, size_t length);
/* Frees what `slot` held and puts a copy of `text`, or NULL, there. */
void replace_string(char **slot, const char *text);

NEVER_NULL PRINTF(1, 2) char *format(const char *text, ...);
NEVER_NULL PRINTF(1, 0) char *format_list(const char *text, va_list arguments);
/* In a function whose last named parameter is `text`: that, formatted with the rest. */
#define FORMAT_REST(text)                                                                          \
    ({                                                                                             \
        va_list rest_;                                                                             \
        va_start(rest_, text);                                                                     \
        char *formatted_ = format_list(text, rest_);                                               \
        va_end(rest_);                                                                             \
        formatted_;                                                                                \
    })

/* The convention for errors: a function that fails returns false, NULL or -1 and leaves in
 * `*error` a message for the user, which the caller frees. This sets it, and keeps errno. */
PRINTF(2, 3) void set_error(char **error, const char *text, ...);
#define FAIL(error, ...) (set_error(error, __VA_ARGS__), false)

static inline void free_at(void *slot)
{
    free(*(void **)slot);
}

/* Closes the descriptor unless it is negative, and leaves -1. Keeps errno. */
void close_at(int *fd);

/* Moves ownership out of an AUTO_FREE or AUTO_CLOSE variable. */
static inline void *take_pointer(void *slot)
{
    void *value = *(void **)slot;
    *(void **)slot = NULL;
    return value;
}

static inline int take_fd(int *slot)
{
    int fd = *slot;
    *slot = -1;
    return fd;
}
