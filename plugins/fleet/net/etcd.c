/* etcd's v3 API, through its JSON gateway. A request goes to the member that last answered, and on
 * to the others if that fails; so each must be safe to repeat. */
#include <stdatomic.h>

#include "plugins/fleet/net/net.h"

enum {
    MOST_ANSWER_BYTES = 64 << 20
};

enum reply {
    ANSWERED,
    DECLINED, /* as every member would */
    UNAVAILABLE,
    NOT_LOGGED_IN,
};

struct etcd_cluster cluster;

/* Counts the members that failed; the one in use is this, modulo their number. */
static atomic_uint turn;
static pthread_mutex_t token_lock = PTHREAD_MUTEX_INITIALIZER;
static char *token;

void etcd_pick_member(void)
{
    turn = randombytes_uniform((uint32_t)cluster.endpoints.count);
}

static const char *endpoint(unsigned member)
{
    return cluster.endpoints.items[member % cluster.endpoints.count];
}

static void skip_member(unsigned member)
{
    if (atomic_compare_exchange_strong(&turn, &member, member + 1))
        wake_threads();
}

static bool post(unsigned member, const char *method, const char *request,
                 struct http_exchange *exchange, char **error)
{
    AUTO_FREE char *url = format("%s/v3/%s", endpoint(member), method);
    AUTO_STRINGS struct strings headers = {0};
    strings_add(&headers, "Content-Type: application/json");
    /* Without this, a member that is cut off from the rest keeps a watch open, and silent. */
    strings_add(&headers, "Grpc-Metadata-hasleader: true");
    pthread_mutex_lock(&token_lock);
    if (token && !same_string(method, "auth/authenticate"))
        strings_push(&headers, format("Authorization: %s", token));
    pthread_mutex_unlock(&token_lock);

    exchange->url = url;
    exchange->body = request;
    exchange->headers = &headers;
    exchange->access = &cluster.access;
    exchange->direct = true;
    AUTO_FREE char *cause = NULL;
    return http_perform(exchange, &cause) || FAIL(error, "etcd at %s: %s", endpoint(member), cause);
}

/* A stream wraps its errors once more than a plain call does. */
static const char *reason_in(const json_t *answer)
{
    const json_t *inner = json_object_get(answer, "error");
    return string_member(json_is_object(inner) ? inner : answer, "message");
}

/* etcd gives most of these the code of any bad argument, so only its words tell them apart. */
static bool asks_for_login(const char *reason)
{
    return cluster.access.user && reason &&
           (strstr(reason, "invalid auth token") || strstr(reason, "user name is empty") ||
            strstr(reason, "revision of auth store is old") ||
            strstr(reason, "revision in header is old"));
}

static bool collect(struct http_exchange *exchange, const char *bytes, size_t length)
{
    struct buffer *body = exchange->context;
    buffer_add(body, bytes, length);
    return body->length < MOST_ANSWER_BYTES;
}

static enum reply ask_member(unsigned member, const char *method, const char *request,
                             millis timeout, json_t **result, char **error)
{
    AUTO_BUFFER struct buffer body = {0};
    struct http_exchange exchange = {.timeout = timeout, .receive = collect, .context = &body};
    if (!post(member, method, request, &exchange, error))
        return UNAVAILABLE;
    AUTO_JSON json_t *answer = json_loadb(body.bytes, body.length, JSON_DISABLE_EOF_CHECK, NULL);
    json_t *streamed = json_object_get(answer, "result");
    if (json_object_get(streamed ? streamed : answer, "header")) {
        *result = json_incref(streamed ? streamed : answer);
        return ANSWERED;
    }
    const char *reason = reason_in(answer);
    if (reason)
        set_error(error, "etcd at %s: %s", endpoint(member), reason);
    else
        set_error(error, "etcd at %s answered %ld: %.200s", endpoint(member), exchange.status,
                  body.length ? trim_blanks(body.bytes) : "");
    if (asks_for_login(reason))
        return NOT_LOGGED_IN;
    return reason && exchange.status / 100 == 4 && exchange.status != 408 ? DECLINED : UNAVAILABLE;
}

static enum reply log_in(unsigned member, char **error)
{
    AUTO_FREE char *password = read_secret(cluster.access.password_file, error);
    if (!password)
        return DECLINED;
    AUTO_BUFFER struct buffer request = new_object();
    add_text_member(&request, "name", cluster.access.user);
    add_text_member(&request, "password", password);
    AUTO_JSON json_t *result = NULL;
    enum reply reply = ask_member(member, "auth/authenticate", finish_object(&request),
                                  ETCD_TIMEOUT, &result, error);
    if (reply == ANSWERED) {
        pthread_mutex_lock(&token_lock);
        replace_string(&token, string_member(result, "token"));
        pthread_mutex_unlock(&token_lock);
    }
    return reply;
}

json_t *etcd_call(const char *method, const char *request, millis timeout, char **error)
{
    AUTO_FREE char *cause = NULL;
    json_t *result = NULL;
    enum reply reply = UNAVAILABLE;
    unsigned member = turn;
    for (size_t i = 0; i < cluster.endpoints.count && reply == UNAVAILABLE; i++, member++) {
        reply = ask_member(member, method, request, timeout, &result, &cause);
        if (reply == NOT_LOGGED_IN && (reply = log_in(member, &cause)) == ANSWERED)
            reply = ask_member(member, method, request, timeout, &result, &cause);
        if (reply == UNAVAILABLE)
            skip_member(member);
    }
    if (!result)
        set_error(error, "%s", cause);
    return result;
}

struct watch_stream {
    const struct etcd_watch *watch;
    unsigned member;
    struct buffer pending;
    char *reason;
};

static bool take_message(struct watch_stream *stream, const char *line, size_t length)
{
    AUTO_JSON json_t *message = json_loadb(line, length, 0, NULL);
    const json_t *result = json_object_get(message, "result");
    const json_t *events = json_object_get(result, "events");
    if (etcd_number(result, "compact_revision"))
        return false;
    if (!result || flag_member(result, "canceled")) {
        const char *why = result ? string_member(result, "cancel_reason") : reason_in(message);
        stream->reason = copy_string(why ? why : "it ended a watch");
        return false;
    }
    if (events && stream->watch->on_events)
        stream->watch->on_events(events);
    return !events || stream->watch->on_events;
}

static bool on_stream(struct http_exchange *exchange, const char *bytes, size_t length)
{
    struct watch_stream *stream = exchange->context;
    struct buffer *pending = &stream->pending;
    buffer_add(pending, bytes, length);
    for (const char *end; (end = memchr(pending->bytes, '\n', pending->length));) {
        size_t line = (size_t)(end - pending->bytes);
        if (line && !take_message(stream, pending->bytes, line))
            return false;
        buffer_consume(pending, line + 1);
    }
    return pending->length < MOST_ANSWER_BYTES;
}

static bool should_abandon(struct http_exchange *exchange)
{
    const struct watch_stream *stream = exchange->context;
    const struct etcd_watch *watch = stream->watch;
    return stream->member != turn || (watch->abandon && watch->abandon(watch->context));
}

bool etcd_watch(struct etcd_watch watch, char **error)
{
    AUTO_BUFFER struct buffer request = new_object();
    open_object(&request, "create_request");
    add_span_members(&request, watch.span);
    add_etcd_number(&request, "start_revision", watch.after + 1);
    if (watch.only_deletions)
        add_raw_member(&request, "filters", "[\"NOPUT\"]");
    close_object(&request);
    close_object(&request);
    struct watch_stream stream = {.watch = &watch, .member = turn};
    struct http_exchange exchange = {
        .endless = true, .receive = on_stream, .abandon = should_abandon, .context = &stream};
    bool answered = post(stream.member, "watch", request.bytes, &exchange, error);
    AUTO_FREE char *reason = stream.reason;
    buffer_free(&stream.pending);
    if (!answered)
        return false;
    return (exchange.cut_short && !reason) || FAIL(error, "etcd at %s: %s", endpoint(stream.member),
                                                   reason ? reason : "it ended a watch");
}
