#include "supervisor/logs/capture.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/text.h"
#include "supervisor/logs/writing.h"
#include "supervisor/loop/kept.h"
#include "supervisor/loop/loop.h"

enum {
    /* What one pipe gets in one turn of the loop: more while it floods and that is quick, less
     * while it takes longer than TURN. */
    READ_SIZE = 1024 * 1024,
    FIRST_READ = 64 * 1024,
    SHORTEST_READ = 16 * 1024,
    LARGE_READ = 32 * 1024, /* so much at once is a flood */
    /* Large pipes take at most a quarter of what Linux allows a user by default. */
    LARGE_PIPE = 1024 * 1024,
    MOST_LARGE_PIPES = 16,
    /* C libraries flush in multiples of this, wherever in a line that falls. */
    STDIO_BLOCK = 1024,
    LARGEST_PAGE = 64 * 1024,
    /* The last of a domain's output is kept to explain its end. */
    TAIL_BYTES = 2048,
    TAIL_LINES = 20,
};

#define TURN ((millis)2)
#define CONSOLE_WAIT ((millis)1)
#define LULL ((millis)100) /* ends a flood */
#define PROMPT_DELAY ((millis)250)

struct capture {
    struct app_log *log;
    uint64_t domain;
    int pipe;
    struct event *watch;        /* NULL once every writer has gone */
    struct event *console_wait; /* brings the watch back */
    struct event *prompt;       /* shows the unfinished line */
    struct buffer unfinished;
    size_t shown; /* how much of that the console already has */
    struct buffer tail;
    size_t read_size;
    millis last_read;
    bool large;
};

static unsigned large_pipes;

/* Shared by all captures. A read goes behind room for the line that it continues. */
static _Alignas(LARGEST_PAGE) char workspace[LONGEST_LINE + READ_SIZE];
static char *const fresh_bytes = workspace + LONGEST_LINE;

static void log_lines(struct capture *capture, const char *lines, size_t length)
{
    app_log_write(capture->log, capture->domain, lines, length);
    size_t shown = capture->shown;
    if (shown && lines[shown] == '\n')
        shown++;
    if (shown < length)
        app_log_show(capture->log, lines + shown, length - shown);
    capture->shown = 0;
}

/* Logs the front of a line that is too long, as a line. Returns how much that was. */
static size_t log_piece(struct capture *capture, char *bytes, size_t length)
{
    size_t piece = piece_length(bytes, length, LONGEST_LINE);
    if (capture->shown > piece)
        capture->shown = piece;
    char displaced = bytes[piece];
    bytes[piece] = '\n';
    log_lines(capture, bytes, piece + 1);
    bytes[piece] = displaced;
    return piece;
}

/* The length of the whole lines up to the first that is too long. Looks at few of the bytes. */
static size_t ordinary_lines_length(const char *bytes, size_t length)
{
    size_t at = 0, step;
    do {
        size_t window = length - at > LONGEST_LINE ? LONGEST_LINE + 1 : length - at;
        at += step = whole_lines_length(bytes + at, window);
    } while (step);
    return at;
}

static void tail_add(struct buffer *tail, const char *bytes, size_t length)
{
    size_t fresh = length < TAIL_BYTES ? length : TAIL_BYTES;
    if (tail->length + fresh > TAIL_BYTES)
        buffer_consume(tail, tail->length + fresh - TAIL_BYTES);
    buffer_add(tail, bytes + length - fresh, fresh);
}

/* Takes in what was read to `fresh_bytes`. */
static void take_output(struct capture *capture, size_t length)
{
    struct buffer *unfinished = &capture->unfinished;
    tail_add(&capture->tail, fresh_bytes, length);
    if (unfinished->length + length <= LONGEST_LINE && !memchr(fresh_bytes, '\n', length)) {
        buffer_add(unfinished, fresh_bytes, length);
        return;
    }
    char *at = fresh_bytes - unfinished->length;
    const char *end = fresh_bytes + length;
    if (unfinished->length)
        memcpy(at, unfinished->bytes, unfinished->length);
    buffer_free(unfinished);
    loop_forget(&capture->prompt);
    for (;;) {
        size_t whole = ordinary_lines_length(at, (size_t)(end - at));
        if (whole)
            log_lines(capture, at, whole);
        at += whole;
        if (end - at <= LONGEST_LINE)
            break;
        at += log_piece(capture, at, (size_t)(end - at));
    }
    if (at < end)
        buffer_add(unfinished, at, (size_t)(end - at));
}

static void finish_line(struct capture *capture)
{
    struct buffer *unfinished = &capture->unfinished;
    if (unfinished->length) {
        buffer_add(unfinished, "\n", 1);
        log_lines(capture, unfinished->bytes, unfinished->length);
    }
    buffer_free(unfinished);
    loop_forget(&capture->prompt);
}

ON_EVENT(show_unfinished, context)
{
    struct capture *capture = context;
    app_log_show(capture->log, capture->unfinished.bytes + capture->shown,
                 capture->unfinished.length - capture->shown);
    capture->shown = capture->unfinished.length;
    loop_forget(&capture->prompt);
}

static void expect_prompt(struct capture *capture)
{
    if (capture->prompt || capture->unfinished.length == capture->shown || !console_shows_apps())
        return;
    capture->prompt = loop_timer(show_unfinished, capture);
    loop_set(capture->prompt, PROMPT_DELAY);
}

ON_EVENT(end_console_wait, context)
{
    struct capture *capture = context;
    loop_forget(&capture->console_wait);
    event_add(capture->watch, NULL);
}

/* A large pipe and large reads save about a third of the time that a flood takes. */
static void adapt_to_flood(struct capture *capture, size_t got, millis began)
{
    millis now = monotonic_now();
    if (now - began > TURN && capture->read_size > SHORTEST_READ)
        capture->read_size /= 2;
    else if (now == began && got == capture->read_size && got < READ_SIZE)
        capture->read_size *= 2;
    capture->last_read = now;
    if (got >= LARGE_READ && !capture->large && large_pipes < MOST_LARGE_PIPES) {
        capture->large = fcntl(capture->pipe, F_SETPIPE_SZ, LARGE_PIPE) >= 0;
        large_pipes += capture->large;
    }
}

ON_EVENT(release_workspace, unused)
{
    madvise(workspace, sizeof workspace, MADV_DONTNEED);
}

static void plan_release(void)
{
    static struct event *timer;
    if (!timer)
        timer = loop_timer(release_workspace, NULL);
    loop_set(timer, LULL);
}

ON_EVENT(on_output, context)
{
    struct capture *capture = context;
    if (console_behind()) {
        loop_forget(&capture->prompt);
        event_del(capture->watch);
        capture->console_wait = loop_timer(end_console_wait, capture);
        loop_set(capture->console_wait, CONSOLE_WAIT);
        return;
    }
    millis began = monotonic_now();
    if (began - capture->last_read > LULL)
        capture->read_size = FIRST_READ;
    ssize_t got = read(event_fd, fresh_bytes, capture->read_size);
    if (got > FIRST_READ)
        plan_release();
    if (got > 0) {
        take_output(capture, (size_t)got);
        if (got % STDIO_BLOCK)
            expect_prompt(capture);
        adapt_to_flood(capture, (size_t)got, began);
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        finish_line(capture);
        loop_forget(&capture->watch);
    }
}

/* Reads what is in the pipe now, and not what a writer adds meanwhile. */
static void catch_up(struct capture *capture)
{
    int waiting = 0;
    ioctl(capture->pipe, FIONREAD, &waiting);
    for (ssize_t got; waiting > 0; waiting -= (int)got) {
        if ((got = read(capture->pipe, fresh_bytes, FIRST_READ)) <= 0)
            break;
        take_output(capture, (size_t)got);
    }
}

struct capture *capture_open(struct app_log *log, int pipe, uint64_t domain)
{
    struct capture *capture = NEW(struct capture);
    *capture =
        (struct capture){.log = log, .domain = domain, .pipe = pipe, .read_size = FIRST_READ};
    kept_add(pipe);
    fcntl(pipe, F_SETFL, O_NONBLOCK);
    capture->watch = loop_watch(pipe, EV_READ, on_output, capture);
    return capture;
}

char *capture_tail(struct capture *capture)
{
    catch_up(capture);
    const struct buffer *tail = &capture->tail;
    const char *bytes = tail->bytes;
    size_t length = tail->length;
    while (length && (bytes[length - 1] == '\n' || bytes[length - 1] == '\r'))
        length--;
    uint64_t left = count_lines(bytes, length);
    /* A full tail begins in the middle of a line. */
    uint64_t wanted = tail->length == TAIL_BYTES && left > 1 ? left - 1 : left;
    struct buffer text = {0};
    for (size_t at = 0; at < length; left--) {
        size_t line = line_length(bytes + at, length - at);
        if (left <= wanted && left <= TAIL_LINES) {
            buffer_add_string(&text, text.length ? "\n" : "");
            add_printable(&text, bytes + at, without_return(bytes + at, line), false);
        }
        at += line + 1;
    }
    return buffer_take(&text);
}

void capture_close(struct capture *capture)
{
    if (!capture)
        return;
    catch_up(capture);
    finish_line(capture);
    loop_forget(&capture->watch);
    loop_forget(&capture->console_wait);
    kept_close(&capture->pipe);
    large_pipes -= capture->large;
    buffer_free(&capture->tail);
    free(capture);
}

/* Output is any bytes, NUL included, so a byte is saved as the character U+0100 plus its value. */
static void save_bytes(struct buffer *out, const char *name, const struct buffer *bytes)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < bytes->length; i++) {
        unsigned code = (unsigned char)bytes->bytes[i] + 0x100U;
        buffer_add(&text, (char[]){(char)(0xc0 | code >> 6), (char)(0x80 | (code & 0x3f))}, 2);
    }
    add_text_member(out, name, text.length ? text.bytes : "");
}

static void restore_bytes(struct buffer *bytes, const char *text)
{
    for (; text && text[0] && text[1] && bytes->length < LONGEST_LINE; text += 2)
        buffer_add(bytes, &(char){(char)((text[0] & 3) << 6 | (text[1] & 0x3f))}, 1);
}

void capture_save(struct buffer *out, const char *name, const struct capture *capture, bool leaving)
{
    open_object(out, name);
    add_number_member(out, "pipe", capture->pipe);
    if (leaving) {
        save_bytes(out, "unfinished", &capture->unfinished);
        add_number_member(out, "shown", (int64_t)capture->shown);
        save_bytes(out, "tail", &capture->tail);
    }
    close_object(out);
}

void capture_stop(struct capture *capture)
{
    struct event *const events[] = {capture->watch, capture->console_wait, capture->prompt};
    for (size_t i = 0; i < COUNT(events); i++)
        if (events[i])
            event_del(events[i]);
}

struct capture *capture_resume(struct app_log *log, const json_t *saved, uint64_t domain)
{
    const json_t *pipe = json_object_get(saved, "pipe");
    if (!json_is_integer(pipe) || !kept_claim((int)json_integer_value(pipe)))
        return NULL;
    struct capture *capture = capture_open(log, (int)json_integer_value(pipe), domain);
    restore_bytes(&capture->unfinished, string_member(saved, "unfinished"));
    restore_bytes(&capture->tail, string_member(saved, "tail"));
    size_t shown = (size_t)integer_member(saved, "shown");
    capture->shown = shown <= capture->unfinished.length ? shown : 0;
    return capture;
}
