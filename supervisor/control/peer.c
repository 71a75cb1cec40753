#include "supervisor/control/peer.h"

#include <sys/socket.h>

#include "base/list.h"
#include "ipc/stream.h"
#include "supervisor/loop/kept.h"
#include "supervisor/loop/loop.h"

enum {
    /* With more than this unsent or unanswered, the other end is not read. */
    MOST_UNSENT = 1 << 20,
    MOST_UNANSWERED = 1024,
    /* A listener that is this far behind is cut off. */
    MOST_UNHEARD = 8 << 20,
};

struct peer {
    TAILQ_ENTRY(peer) link;
    TAILQ_ENTRY(peer) flush_link;
    int fd;
    bool answers, flush_due, reading;
    bool input_over, broken;
    bool interrupted;                       /* lines that have been read may be waiting */
    const struct peer_callbacks *callbacks; /* NULL once closed or ended */
    void *context;
    bool closed;
    struct event *readable, *writable;
    struct line_reader reader;
    struct buffer output;
    size_t output_start;
    uint64_t sent;
    struct buffer attached; /* descriptors */
    unsigned unanswered;
    const struct request *awaited; /* nothing more is read until it is answered */
};

struct request {
    struct peer *peer;
    char id[]; /* JSON text */
};

static TAILQ_HEAD(, peer) peers = TAILQ_HEAD_INITIALIZER(peers);
static TAILQ_HEAD(, peer) flushing = TAILQ_HEAD_INITIALIZER(flushing);

static size_t unsent(const struct peer *peer)
{
    return peer->output.length - peer->output_start;
}

static bool is_backed_up(const struct peer *peer)
{
    return peer->awaited || (peer->answers && !peer->broken &&
                             (unsent(peer) > MOST_UNSENT || peer->unanswered >= MOST_UNANSWERED));
}

/* A peer is changed and freed only when it is flushed, so a callback may do anything to it. */
static void flush_later(struct peer *peer)
{
    if (!peer->flush_due)
        TAILQ_INSERT_TAIL(&flushing, peer, flush_link);
    peer->flush_due = true;
}

struct buffer *peer_output(struct peer *peer)
{
    flush_later(peer);
    return &peer->output;
}

static void take_line(struct peer *peer, struct slice line)
{
    struct message message;
    AUTO_FREE char *error = NULL;
    int code = message_parse(line, &message, &error);
    if (!code)
        peer->callbacks->message(peer->context, &message);
    else if (peer->answers)
        add_error(peer_output(peer), message.id, code, error);
}

/* True if no whole line is left. */
static bool take_lines(struct peer *peer, bool regardless)
{
    while (peer->callbacks && (regardless || !is_backed_up(peer))) {
        struct slice line;
        enum line_status status = reader_next(&peer->reader, &line);
        if (status == LINE_NONE)
            return true;
        if (status == LINE_READY) {
            take_line(peer, line);
        } else if (peer->answers) {
            AUTO_FREE char *why =
                format("the message is too large: the limit is %s", size_label(MESSAGE_LIMIT).text);
            add_error(peer_output(peer), slice_of(NULL), RPC_LIMIT, why);
        }
    }
    peer->interrupted = true;
    flush_later(peer);
    return false;
}

/* False if there was nothing. A last line counts without its newline. */
static bool fill(struct peer *peer)
{
    if (peer->input_over)
        return false;
    ssize_t got = reader_fill(&peer->reader, peer->fd, false);
    if (got < 0 && errno == EAGAIN)
        return false;
    if (got <= 0) {
        peer->input_over = true;
        buffer_add(&peer->reader.input, "\n", 1);
    }
    return true;
}

ON_EVENT(on_readable, context)
{
    struct peer *peer = context;
    if (!take_lines(peer, false))
        return;
    fill(peer);
    if (!take_lines(peer, false) || !peer->input_over)
        return;
    const struct peer_callbacks *callbacks = take_pointer(&peer->callbacks);
    flush_later(peer);
    if (callbacks->ended)
        callbacks->ended(peer->context);
}

void peer_drain(struct peer *peer)
{
    /* Bounded, as a process that the other end left behind could write for ever. */
    for (int reads = 0; take_lines(peer, true) && reads < 64 && fill(peer); reads++)
        continue;
}

ON_EVENT(on_writable, peer)
{
    flush_later(peer);
}

struct peer *peer_open(int fd, bool answers, const struct peer_callbacks *callbacks, void *context)
{
    struct peer *peer = NEW(struct peer);
    *peer = (struct peer){
        .fd = fd, .answers = answers, .reading = true, .callbacks = callbacks, .context = context};
    peer->readable = loop_watch(fd, EV_READ, on_readable, peer);
    TAILQ_INSERT_TAIL(&peers, peer, link);
    return peer;
}

void peer_close(struct peer *peer, bool now)
{
    peer->callbacks = NULL;
    peer->closed = true;
    peer->broken |= now;
    flush_later(peer);
}

int peer_fd(const struct peer *peer)
{
    return peer->fd;
}

void peer_attach(struct peer *peer, const int *fds, size_t count)
{
    buffer_add(&peer->attached, fds, count * sizeof(int));
}

uint64_t peer_sent(const struct peer *peer)
{
    return peer->sent;
}

uint64_t peer_queued(const struct peer *peer)
{
    return peer->sent + unsent(peer);
}

void peer_notify(struct peer *peer, const char *method, struct slice params)
{
    if (unsent(peer) > MOST_UNHEARD && !peer->broken) {
        peer->broken = true;
        shutdown(peer->fd, SHUT_RDWR);
    }
    add_request(peer_output(peer), 0, method, params);
}

static void send_output(struct peer *peer)
{
    while (unsent(peer) && !peer->broken) {
        ssize_t put = stream_send(peer->fd, peer->output.bytes + peer->output_start, unsent(peer),
                                  (const int *)(void *)peer->attached.bytes,
                                  peer->attached.length / sizeof(int));
        if (put < 0) {
            peer->broken = errno != EAGAIN;
            break;
        }
        buffer_free(&peer->attached);
        peer->output_start += (size_t)put;
        peer->sent += (size_t)put;
    }
    if (peer->broken || !unsent(peer)) {
        buffer_free(&peer->output);
        peer->output_start = 0;
    } else if (peer->output_start >= unsent(peer)) {
        buffer_consume(&peer->output, peer->output_start);
        peer->output_start = 0;
    }
}

static void set_interest(struct peer *peer)
{
    bool reading = peer->callbacks && !is_backed_up(peer);
    if (reading && (!peer->reading || peer->interrupted)) {
        peer->interrupted = false;
        event_add(peer->readable, NULL);
        event_active(peer->readable, EV_READ, 0);
    } else if (!reading && peer->reading) {
        event_del(peer->readable);
    }
    peer->reading = reading;
    if (!unsent(peer))
        loop_forget(&peer->writable);
    else if (!peer->writable)
        peer->writable = loop_watch(peer->fd, EV_WRITE, on_writable, peer);
}

static void flush(struct peer *peer)
{
    send_output(peer);
    set_interest(peer);
    if (!peer->closed || unsent(peer))
        return;
    if (peer->broken || !peer->unanswered)
        kept_close(&peer->fd);
    if (peer->unanswered)
        return;
    TAILQ_REMOVE(&peers, peer, link);
    loop_forget(&peer->readable);
    reader_free(&peer->reader);
    buffer_free(&peer->output);
    buffer_free(&peer->attached);
    free(peer);
}

void peers_flush(void)
{
    for (struct peer *peer; (peer = TAILQ_FIRST(&flushing));) {
        TAILQ_REMOVE(&flushing, peer, flush_link);
        peer->flush_due = false;
        flush(peer);
    }
}

struct request *request_new(struct peer *peer, struct slice id)
{
    if (!id.bytes)
        return NULL;
    struct request *request = allocate(1, sizeof *request + id.length + 1);
    request->peer = peer;
    memcpy(request->id, id.bytes, id.length);
    peer->unanswered++;
    return request;
}

void request_hold_others(struct request *request, bool hold)
{
    if (!request)
        return;
    request->peer->awaited = hold ? request : NULL;
    flush_later(request->peer);
}

static void end_request(struct request *request)
{
    struct peer *peer = request->peer;
    peer->unanswered--;
    if (peer->awaited == request)
        peer->awaited = NULL;
    free(request);
}

void request_answer(struct request *request, struct slice result)
{
    if (!request)
        return;
    add_result(peer_output(request->peer), slice_of(request->id), result);
    end_request(request);
}

void request_fail(struct request *request, int code, const char *text, ...)
{
    if (!request)
        return;
    AUTO_FREE char *why = FORMAT_REST(text);
    add_error(peer_output(request->peer), slice_of(request->id), code, why);
    end_request(request);
}

void request_relay(struct request *request, const struct message *response)
{
    if (!response->error.bytes) {
        request_answer(request, response->result);
        return;
    }
    int code;
    AUTO_FREE char *why = message_error(response, &code);
    request_fail(request, code, "%s", why);
}

void request_notify(struct request *request, const char *method, struct slice params)
{
    if (request)
        peer_notify(request->peer, method, params);
}

static const char *rest_of(const struct buffer *buffer, size_t start)
{
    return start < buffer->length ? buffer->bytes + start : "";
}

struct peer *peer_next_lingering(struct peer *peer)
{
    peer = peer ? TAILQ_NEXT(peer, link) : TAILQ_FIRST(&peers);
    while (peer && (!peer->closed || peer->broken))
        peer = TAILQ_NEXT(peer, link);
    return peer;
}

void peer_save(struct buffer *out, const char *name, const struct peer *peer)
{
    open_object(out, name);
    add_bytes_member(out, "input", rest_of(&peer->reader.input, peer->reader.start));
    add_bytes_member(out, "output", rest_of(&peer->output, peer->output_start));
    add_flag_member(out, "skipping", peer->reader.skipping);
    add_number_member(out, "sent", (int64_t)peer->sent);
    close_object(out);
}

void peer_restore(struct peer *peer, const json_t *saved)
{
    AUTO_FREE char *input = json_bytes_value(json_object_get(saved, "input"));
    AUTO_FREE char *output = json_bytes_value(json_object_get(saved, "output"));
    buffer_add_string(&peer->reader.input, input ? input : "");
    buffer_add_string(peer_output(peer), output ? output : "");
    peer->reader.skipping = flag_member(saved, "skipping");
    peer->sent = (uint64_t)integer_member(saved, "sent");
    event_active(peer->readable, EV_READ, 0);
}

void request_save(struct buffer *out, const char *name, const struct request *request)
{
    if (!request) {
        add_text_member(out, name, NULL);
        return;
    }
    open_object(out, name);
    add_number_member(out, "fd", request->peer->fd);
    add_text_member(out, "id", request->id);
    close_object(out);
}

struct request *request_resume(const json_t *saved)
{
    EACH (peer, &peers)
        if (json_is_object(saved) && peer->fd == integer_member(saved, "fd"))
            return request_new(peer, slice_of(string_member(saved, "id")));
    return NULL;
}
