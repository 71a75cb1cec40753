/* Calls that this domain has been given and has not finished with. */
#include <search.h>

#include "runner/runner.h"

enum {
    ENVELOPE_ROOM = 1024, /* around a result, here and on the way to the caller */
    REPLY_LIMIT = MESSAGE_LIMIT - ENVELOPE_ROOM,
};

/* A module holds a call's ticket, never its address, so a late or second answer finds nothing
 * rather than freed memory. */
struct method_call {
    uintptr_t ticket;
    unsigned holders; /* the method while it runs, and the answer until it is sent */
    bool answered, abandoned;
    bool listed; /* in `by_id` */
    struct call_target object;
    struct slice id;
    char text[]; /* the parameters, a NUL, the id */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t last_ticket;
static void *by_ticket, *by_id; /* tsearch trees */

static int compare_tickets(const void *left, const void *right)
{
    uintptr_t a = ((const struct method_call *)left)->ticket,
              b = ((const struct method_call *)right)->ticket;
    return (a > b) - (a < b);
}

static int compare_ids(const void *left, const void *right)
{
    struct slice a = ((const struct method_call *)left)->id,
                 b = ((const struct method_call *)right)->id;
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return a.length ? memcmp(a.bytes, b.bytes, a.length) : 0;
}

static void send_line(const struct buffer *line)
{
    static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&sending);
    /* If the supervisor has gone, the main thread reads the end of its orders. */
    stream_send_all(DOMAIN_ORDERS_FD, line->bytes, line->length);
    pthread_mutex_unlock(&sending);
}

void send_result(struct slice id, struct slice result)
{
    AUTO_BUFFER struct buffer line = {0};
    add_result(&line, id, result);
    if (id.bytes)
        send_line(&line);
}

void send_error(struct slice id, int code, const char *text)
{
    AUTO_BUFFER struct buffer line = {0};
    add_error(&line, id, code, text);
    if (id.bytes)
        send_line(&line);
}

static struct method_call *open_call(struct slice id, struct slice params,
                                     const struct call_target *object)
{
    struct method_call *call = reallocate(NULL, sizeof *call + params.length + 1 + id.length, 1);
    *call = (struct method_call){.holders = 2, .object = *object};
    char *end = mempcpy(call->text, params.bytes, params.length);
    *end++ = '\0';
    if (id.bytes)
        call->id = (struct slice){memcpy(end, id.bytes, id.length), id.length};

    pthread_mutex_lock(&lock);
    call->ticket = ++last_ticket;
    if (!tsearch(call, &by_ticket, compare_tickets))
        abort();
    struct method_call **node = tsearch(call, &by_id, compare_ids);
    call->listed = node && *node == call;
    pthread_mutex_unlock(&lock);
    return call;
}

static void release_call(struct method_call *call)
{
    pthread_mutex_lock(&lock);
    if (!--call->holders) {
        tdelete(call, &by_ticket, compare_tickets);
        if (call->listed)
            tdelete(call, &by_id, compare_ids);
        free(call);
    }
    pthread_mutex_unlock(&lock);
}

/* With the lock held. */
static struct method_call *find_call(const molt_call *ticket)
{
    struct method_call **node =
        tfind(&(struct method_call){.ticket = (uintptr_t)ticket}, &by_ticket, compare_tickets);
    return node ? *node : NULL;
}

/* The call, if this is its first answer. Send that, then release it. */
static struct method_call *claim(const molt_call *ticket)
{
    pthread_mutex_lock(&lock);
    struct method_call *call = find_call(ticket);
    if (call && call->answered)
        call = NULL;
    if (call)
        call->answered = true;
    pthread_mutex_unlock(&lock);
    return call;
}

bool call_run(const struct call_target *object, struct slice id, struct slice name,
              struct slice params)
{
    for (const molt_method *method = object->methods; method && method->name; method++) {
        if (!value_is(name, method->name))
            continue;
        struct method_call *call = open_call(id, params.bytes ? params : slice_of("null"), object);
        method->answer((molt_call *)call->ticket); /* NOLINT(performance-no-int-to-ptr) */
        release_call(call);
        return true;
    }
    return false;
}

void call_abandon(struct slice id)
{
    pthread_mutex_lock(&lock);
    struct method_call **node =
        id.bytes ? tfind(&(struct method_call){.id = id}, &by_id, compare_ids) : NULL;
    if (node && !(*node)->answered)
        (*node)->abandoned = true;
    pthread_mutex_unlock(&lock);
}

struct call_target call_target_of(const molt_call *ticket)
{
    pthread_mutex_lock(&lock);
    const struct method_call *found = find_call(ticket);
    struct call_target object = found ? found->object : (struct call_target){0};
    pthread_mutex_unlock(&lock);
    return object;
}

void *molt_object(molt_call *call)
{
    return call_target_of(call).value;
}

const char *molt_params(molt_call *call)
{
    pthread_mutex_lock(&lock);
    const struct method_call *found = find_call(call);
    pthread_mutex_unlock(&lock);
    return found ? found->text : NULL;
}

static int answer_with(const struct method_call *call, struct slice result)
{
    if (call->abandoned) {
        send_error(call->id, RPC_FAILED, "the caller has left");
        return MOLT_ANSWERED;
    }
    if (result.length > REPLY_LIMIT) {
        send_error(call->id, RPC_LIMIT, "the method's reply is past the limit of 16 MiB");
        return MOLT_LIMIT;
    }
    AUTO_FREE char *error = NULL;
    if (result.bytes && !value_check(result, &error)) {
        set_error(&error, "the method's reply is not JSON: %s", error);
        send_error(call->id, RPC_FAILED, error);
        return MOLT_INVALID;
    }
    send_result(call->id, result);
    return 0;
}

int molt_reply(molt_call *call, const char *json)
{
    struct method_call *claimed = claim(call);
    if (!claimed)
        return MOLT_ANSWERED;
    int code = answer_with(claimed, slice_of(json));
    release_call(claimed);
    return code;
}

int molt_fail(molt_call *call, const char *message)
{
    struct method_call *claimed = claim(call);
    if (!claimed)
        return MOLT_ANSWERED;
    /* Escaping makes a byte at most six. */
    AUTO_FREE char *text = format("%.*s", REPLY_LIMIT / 6, message ? message : "the method failed");
    send_error(claimed->id, RPC_FAILED, text);
    int code = claimed->abandoned ? MOLT_ANSWERED : 0;
    release_call(claimed);
    return code;
}

molt_domain *molt_call_domain(molt_call *call)
{
    (void)call;
    return &this_domain;
}
