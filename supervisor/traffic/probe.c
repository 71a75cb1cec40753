#include "supervisor/traffic/probe.h"

#include "supervisor/traffic/slots.h"

enum {
    HEAD_LIMIT = 16384,
    STATUS_SHOWN = 80,
    /* The status decides, but a server that is cut off mid-answer complains of it in its log. */
    BODY_PATIENCE_MS = 100,
};

struct probe {
    struct ports *ports;
    int slot;
    struct settings *settings;
    probe_callback *done;
    void *context;

    bool http;
    size_t index; /* of the address being tried */
    struct probe_connection connection;
    struct event *watch, *timer;
    struct buffer request, answer;
    bool decided;
    struct failure failure;
};

static void hang_up(struct probe *probe)
{
    loop_forget(&probe->watch);
    probe_connection_end(&probe->connection);
}

void probe_cancel(struct probe *probe)
{
    if (!probe)
        return;
    hang_up(probe);
    loop_forget(&probe->timer);
    buffer_free(&probe->request);
    buffer_free(&probe->answer);
    settings_drop(probe->settings);
    failure_free(&probe->failure);
    free(probe);
}

ON_EVENT(report, context)
{
    struct probe *probe = context, ended = *probe;
    AUTO_FAILURE struct failure failure = {take_pointer(&probe->failure.text),
                                           probe->failure.cause};
    probe_cancel(probe);
    ended.done(ended.context, failure.text ? &failure : NULL);
}

static void finish(struct probe *probe)
{
    hang_up(probe);
    event_active(probe->timer, EV_TIMEOUT, 0);
}

static void fail(struct probe *probe, int cause, const char *why)
{
    const struct settings *settings = probe->settings;
    if (probe->http)
        failure_set(&probe->failure, cause, "GET %s: %s", settings->health.http, why);
    else
        failure_set(&probe->failure, cause, "cannot connect to %s: %s",
                    settings->listen.items[probe->index], why);
    finish(probe);
}

int http_status(const char *line)
{
    const char *rest = after_prefix(line, "HTTP/1.");
    if (!rest || !rest[0] || rest[1] != ' ' || strspn(rest + 2, "0123456789") != 3)
        return 0;
    return (int)strtol(rest + 2, NULL, 10);
}

static void judge_answer(struct probe *probe)
{
    struct buffer *answer = &probe->answer;
    while (memchr(answer->bytes, '\n', answer->length)) {
        int status = http_status(answer->bytes);
        if (status < 100) {
            fail(probe, 0, "the answer is not HTTP");
            return;
        }
        if (status >= 200) {
            const char *text = strchr(answer->bytes, ' ') + 1;
            size_t length = strcspn(text, "\r\n");
            if (status >= 400)
                failure_set(&probe->failure, 0, "GET %s answered %.*s",
                            probe->settings->health.http,
                            length < STATUS_SHOWN ? (int)length : STATUS_SHOWN, text);
            probe->decided = true;
            loop_set(probe->timer, BODY_PATIENCE_MS);
            return;
        }
        const char *end = strstr(answer->bytes, "\r\n\r\n");
        if (!end)
            break;
        buffer_consume(answer, (size_t)(end - answer->bytes) + 4);
    }
    if (answer->length > HEAD_LIMIT)
        fail(probe, 0, "the answer is not HTTP");
}

static void try_address(struct probe *probe);

static void accepted(struct probe *probe)
{
    hang_up(probe);
    probe->index++;
    try_address(probe);
}

ON_EVENT(readable, context)
{
    struct probe *probe = context;
    char bytes[HEAD_LIMIT];
    ssize_t length = read(event_fd, bytes, sizeof bytes);
    if (length < 0 && errno == EAGAIN)
        return;
    if (probe->decided) {
        if (length <= 0)
            finish(probe);
    } else if (length < 0) {
        fail(probe, errno, strerror(errno));
    } else if (!probe->http) {
        accepted(probe);
    } else if (length == 0) {
        fail(probe, 0, "the connection was closed with no answer");
    } else {
        buffer_add(&probe->answer, bytes, (size_t)length);
        judge_answer(probe);
    }
}

/* An accepting probe sends only its end, to which a server answers by closing. Silence would not
 * get past TCP_DEFER_ACCEPT. */
ON_EVENT(writable, context)
{
    struct probe *probe = context;
    struct buffer *request = &probe->request;
    ssize_t sent =
        send(event_fd, request->length ? request->bytes : "", request->length, MSG_NOSIGNAL);
    if (sent < 0 && errno == EAGAIN)
        return;
    if (sent < 0 && errno != EPIPE) {
        fail(probe, errno, strerror(errno));
        return;
    }
    if (sent > 0)
        buffer_consume(request, (size_t)sent);
    if (sent > 0 && request->length)
        return;
    if (!probe->http)
        shutdown(event_fd, SHUT_WR);
    loop_forget(&probe->watch);
    probe->watch = loop_watch(event_fd, EV_READ, readable, probe);
}

static void try_address(struct probe *probe)
{
    if (probe->index == probe->settings->listen.count) {
        finish(probe);
        return;
    }
    struct listen_entry entry = listen_entry(probe->settings, probe->index);
    struct pool *pool = addresses_find(probe->ports, probe->slot, &entry);
    AUTO_FAILURE struct failure failure = {0};
    if (!pool)
        fail(probe, 0, "the app has not bound its port");
    else if (!probe_connection_start(&probe->connection, pool, probe->slot, &failure))
        fail(probe, failure.cause, failure.text);
    else
        probe->watch = loop_watch(probe->connection.fd, EV_WRITE, writable, probe);
}

static void add_default_header(struct buffer *request, const struct health *health,
                               const char *name, const char *value)
{
    size_t length = strlen(name);
    EACH_STRING (header, &health->headers)
        if (strncasecmp(header, name, length) == 0 && header[length] == ':')
            return;
    buffer_format(request, "%s: %s\r\n", name, value);
}

static char *host_name(const struct settings *settings)
{
    struct listen_entry entry = listen_entry(settings, 0);
    if (entry.address.path)
        return copy_string("localhost");
    if (entry.address.bare || inet_is_wildcard(&entry.endpoint.inet))
        return format("localhost:%u", entry.address.port);
    return copy_string(entry.text);
}

static void write_request(struct buffer *request, const struct settings *settings)
{
    const struct health *health = &settings->health;
    AUTO_FREE char *host = host_name(settings);
    buffer_format(request, "GET %s HTTP/1.1\r\n", health->http);
    add_default_header(request, health, "Host", host);
    add_default_header(request, health, "User-Agent", "molt");
    add_default_header(request, health, "Connection", "close");
    EACH_STRING (header, &health->headers)
        buffer_format(request, "%s\r\n", header);
    buffer_add_string(request, "\r\n");
}

struct probe *probe_start(enum probe_kind kind, struct ports *ports, int slot,
                          const struct settings *settings, probe_callback *done, void *context)
{
    struct probe *probe = NEW(struct probe);
    *probe = (struct probe){.ports = ports,
                            .slot = slot,
                            .settings = settings_retain((struct settings *)settings),
                            .done = done,
                            .context = context,
                            .http = kind == PROBE_HTTP,
                            .connection.fd = -1,
                            .timer = loop_timer(report, probe)};
    if (probe->http)
        write_request(&probe->request, settings);
    try_address(probe);
    return probe;
}
