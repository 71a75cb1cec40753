/* Standard output for apps' lines, and standard error for molt's own. Nothing here blocks, except
 * console_flush. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/terminal.h"
#include "base/text.h"
#include "supervisor/logs/writing.h"

enum {
    /* journald cuts lines at 48 kB and reads a priority from the start of each piece. Even with
     * every byte escaped, this much stays below that. */
    JOURNAL_PIECE = 8192,
    BATCH = 64 * 1024,
    /* Bytes waiting: from here on producers pause, and from there on everything is dropped. */
    BEHIND = 1024 * 1024,
    OVERFLOWING = 8 * 1024 * 1024,
    /* A reader that takes less than this in PATIENCE is not worth slowing an app for. */
    LEAST_PROGRESS = 64 * 1024,
};

#define PATIENCE SECOND

/* A descriptor that molt shares with others and must neither wait for nor make non-blocking. A
 * thread, started for the first line, writes to it.
 *
 * A writer that is `behind` asks its producers to pause. One whose reader has all but stopped
 * stops asking, and drops lines until it has caught up. It then says how many. */
struct console_writer {
    int fd;
    _Atomic millis last_progress;
    pthread_mutex_t lock; /* for all below */
    pthread_cond_t changed;
    struct buffer waiting;
    bool started, writing, dropping;
    uint64_t dropped; /* and not yet reported */
};

static struct console_writer error_writer = {
    .fd = STDERR_FILENO, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
static struct console_writer output_writer = {
    .fd = STDOUT_FILENO, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

/* Returns how many lines were lost. Lines go in pieces that a pipe takes whole, so that neither
 * another writer nor molt's exit cuts one. */
static uint64_t write_lines(struct console_writer *writer, const char *lines, size_t length)
{
    for (size_t done = 0, next_mark = LEAST_PROGRESS; done < length;) {
        size_t piece = length - done < PIPE_BUF ? length - done : PIPE_BUF;
        size_t whole = whole_lines_length(lines + done, piece);
        ssize_t put = write(writer->fd, lines + done, whole ? whole : piece);
        if (put > 0)
            done += (size_t)put;
        else if (put < 0 && (errno == EAGAIN || errno == EINTR))
            poll(&(struct pollfd){.fd = writer->fd, .events = POLLOUT}, 1, -1);
        else
            return count_lines(lines + done, length - done);
        if (done >= next_mark) {
            writer->last_progress = monotonic_now();
            next_mark = done + LEAST_PROGRESS;
        }
    }
    return 0;
}

/* This and the next are entered and left with the lock held. */
static void write_waiting(struct console_writer *writer)
{
    AUTO_BUFFER struct buffer batch = writer->waiting;
    writer->waiting = (struct buffer){0};
    writer->last_progress = monotonic_now();
    pthread_mutex_unlock(&writer->lock);
    uint64_t lost = write_lines(writer, batch.bytes, batch.length);
    pthread_mutex_lock(&writer->lock);
    writer->dropped += lost;
}

static void report_drops(struct console_writer *writer)
{
    uint64_t dropped = writer->dropped;
    pthread_mutex_unlock(&writer->lock);
    AUTO_BUFFER struct buffer report = {0};
    add_drop_mark(&report, dropped, "the console did not keep up");
    bool reported = !write_lines(writer, report.bytes, report.length);
    pthread_mutex_lock(&writer->lock);
    if (reported)
        writer->dropped -= dropped;
}

static void *serve(void *context)
{
    struct console_writer *writer = context;
    pthread_mutex_lock(&writer->lock);
    for (;;) {
        while (writer->waiting.length)
            write_waiting(writer);
        writer->dropping = false;
        if (writer->dropped)
            report_drops(writer);
        while (!writer->waiting.length) {
            writer->writing = false;
            pthread_cond_broadcast(&writer->changed);
            pthread_cond_wait(&writer->changed, &writer->lock);
        }
    }
    return NULL;
}

/* With every signal blocked, a reader that left is EPIPE and a terminal never stops the writer. */
static bool start_thread(struct console_writer *writer)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, serve, writer) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

static void notice_stall(struct console_writer *writer)
{
    if (writer->waiting.length >= BEHIND && monotonic_now() - writer->last_progress > PATIENCE)
        writer->dropping = true;
}

/* `urgent` lines are only dropped once much more has piled up. Returns `dropping`. */
static bool writer_add(struct console_writer *writer, const char *lines, size_t length, bool urgent)
{
    pthread_mutex_lock(&writer->lock);
    notice_stall(writer);
    if (writer->waiting.length >= OVERFLOWING || (writer->dropping && !urgent)) {
        writer->dropping = true;
        writer->dropped += count_lines(lines, length);
    } else {
        if (!writer->writing)
            writer->last_progress = monotonic_now();
        buffer_add(&writer->waiting, lines, length);
        writer->writing = true;
    }
    if (!writer->started)
        writer->started = start_thread(writer);
    bool dropping = writer->dropping;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_broadcast(&writer->changed);
    return dropping;
}

/* Waits until all is written, or the reader has stalled for `patience`, or `deadline` comes. */
static void writer_flush(struct console_writer *writer, millis patience, millis deadline)
{
    pthread_mutex_lock(&writer->lock);
    while (writer->started && writer->writing) {
        millis stalled = writer->last_progress + patience;
        millis end = stalled < deadline ? stalled : deadline;
        if (monotonic_now() >= end)
            break;
        pthread_cond_clockwait(&writer->changed, &writer->lock, CLOCK_MONOTONIC,
                               &(struct timespec){end / SECOND, end % SECOND * 1000000});
    }
    pthread_mutex_unlock(&writer->lock);
}

static enum console_kind own_kind, apps_kind;
static struct console_writer *apps_writer;
static size_t name_width;
static unsigned app_count;
static bool was_dropping;

static enum console_kind classify(int fd, struct stat *status)
{
    if (fstat(fd, status) < 0 || (S_ISCHR(status->st_mode) && status->st_rdev == makedev(1, 3)))
        return CONSOLE_NONE;
    AUTO_FREE char *identity =
        format("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    if (same_string(getenv("JOURNAL_STREAM"), identity))
        return CONSOLE_JOURNAL;
    return wants_colour(fd) ? CONSOLE_COLOUR : CONSOLE_PLAIN;
}

void console_open(bool show_apps)
{
    struct stat errors = {0}, output = {0};
    own_kind = classify(STDERR_FILENO, &errors);
    apps_kind = show_apps ? classify(STDOUT_FILENO, &output) : CONSOLE_NONE;
    /* One file gets one writer, which keeps lines whole and in order. */
    bool same = output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
    apps_writer = same ? &error_writer : &output_writer;
}

void console_flush(millis patience)
{
    millis deadline = monotonic_now() + 5 * patience;
    writer_flush(&error_writer, patience, deadline);
    writer_flush(&output_writer, patience, deadline);
}

enum console_kind console_own_kind(void)
{
    return own_kind;
}

void console_say(const char *lines, size_t length)
{
    if (own_kind != CONSOLE_NONE)
        writer_add(&error_writer, lines, length, true);
}

bool console_shows_apps(void)
{
    return apps_kind != CONSOLE_NONE;
}

unsigned console_add_app(const char *name)
{
    size_t length = strlen(name);
    if (length > name_width)
        name_width = length;
    return app_count++;
}

static void add_line(struct buffer *out, const char *column, const char *line, size_t length)
{
    size_t room = apps_kind == CONSOLE_JOURNAL ? JOURNAL_PIECE : length, at = 0;
    do {
        size_t piece = piece_length(line + at, length - at, room);
        buffer_add_string(out, column);
        add_printable(out, line + at, piece, apps_kind == CONSOLE_COLOUR);
        buffer_add(out, "\n", 1);
        at += piece;
    } while (at < length);
}

bool console_show(const char *name, unsigned colour, const char *lines, size_t length)
{
    if (!console_shows_apps())
        return false;
    AUTO_BUFFER struct buffer column = {0};
    add_name_column(&column, name, name_width, colour, apps_kind == CONSOLE_COLOUR);
    AUTO_BUFFER struct buffer out = {0};
    bool before = was_dropping;
    for (size_t at = 0; at < length;) {
        size_t line = line_length(lines + at, length - at);
        add_line(&out, column.bytes, lines + at, without_return(lines + at, line));
        at += line + 1;
        if (out.length >= BATCH || at >= length) {
            was_dropping = writer_add(apps_writer, out.bytes, out.length, false);
            out.length = 0;
        }
    }
    return was_dropping && !before;
}

bool console_behind(void)
{
    if (!console_shows_apps())
        return false;
    pthread_mutex_lock(&apps_writer->lock);
    notice_stall(apps_writer);
    bool behind = apps_writer->waiting.length >= BEHIND && !apps_writer->dropping;
    pthread_mutex_unlock(&apps_writer->lock);
    return behind;
}
