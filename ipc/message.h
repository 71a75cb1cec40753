/* JSON-RPC 2.0, one message a line.
 *
 * Values are checked and passed on as text, never rebuilt, so that 0.1 and 2^70 arrive as they
 * were sent and a large value costs one pass. */
#pragma once

#include "base/members.h"

enum {
    MESSAGE_LIMIT = 16 << 20, /* bytes in a line */
    NESTING_LIMIT = 512,
};

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_NO_SUCH_METHOD = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_FAILED = -32000, /* the verb or the method failed */
    RPC_NO_SUCH_APP = -32001,
    RPC_NOT_RUNNING = -32002, /* the call did not run */
    RPC_TIMED_OUT = -32003,
    RPC_OUTCOME_UNKNOWN = -32004, /* the call may have run */
    RPC_DENIED = -32005,
    RPC_LIMIT = -32006,
    RPC_BAD_CONFIG = -32007,
};

/* Borrowed text that need not end in NUL. An absent value has NULL bytes. */
struct slice {
    const char *bytes;
    size_t length;
};

/* NULL gives the absent slice. */
struct slice slice_of(const char *text);

/* Whether `text` is exactly one JSON value, in UTF-8. The error says what is wrong, and where. */
bool value_check(struct slice text, char **error);
/* The same. If it is an object, that pass also leaves the members called `names` in `values`; of
 * two with one name, the later. */
bool value_scan(struct slice text, const char *const *names, struct slice *values, size_t count,
                char **error);
/* The rest take checked values. */

/* Finds the members called `names` in one pass. False if `object` is not an object. */
bool value_members(struct slice object, const char *const *names, struct slice *values,
                   size_t count);
/* One member; absent if there is none. */
struct slice value_member(struct slice object, const char *name);
/* Moves `item`, which starts absent, to the array's next element. False after the last. */
bool value_next(struct slice array, struct slice *item);
/* Whether the value is the string `text`. */
bool value_is(struct slice value, const char *text);
/* The decoded string, which the caller frees; NULL if it is no string or holds a NUL. */
char *value_string(struct slice value);
bool value_integer(struct slice value, int64_t *integer);
/* As in members.h, with the value's line breaks, which can only be white space, made spaces. An
 * absent value adds nothing. */
void add_value_member(struct buffer *out, const char *name, struct slice value);

/* A request has `method`, and no `id` if it is a notification; a response has `result` or `error`.
 * Each is a JSON value inside the parsed line. */
struct message {
    struct slice id, method, params, result, error;
};

/* Returns 0, or the code to answer with; `id` is then set if it could be read. */
int message_parse(struct slice line, struct message *message, char **error);
/* The code and text of a response's `error`. The caller frees the text. */
NEVER_NULL char *message_error(const struct message *message, int *code);

/* Each appends one line. An `id` of 0 makes a notification; absent `params` are left out; an
 * absent response `id` or `result` is null. */
void add_request(struct buffer *out, uint64_t id, const char *method, struct slice params);
void add_result(struct buffer *out, struct slice id, struct slice result);
void add_error(struct buffer *out, struct slice id, int code, const char *text);
