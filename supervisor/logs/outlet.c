#include "supervisor/logs/outlet.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/buffer.h"
#include "supervisor/logs/lines.h"
#include "supervisor/loop/loop.h"

enum {
    /* Bytes waiting: from here on producers pause, and from there on everything is dropped. */
    BEHIND = 1024 * 1024,
    OVERFLOWING = 8 * 1024 * 1024,
    /* A reader that takes less than a stride in PATIENCE is not worth slowing an app for. */
    STRIDE = 64 * 1024,
    /* Larger buffers are not kept for the next line. */
    SMALL_BUFFER = 4096,
};

#define PATIENCE SECOND

struct outlet {
    int fd;
    _Atomic millis last_stride;
    pthread_mutex_t lock; /* for all below */
    pthread_cond_t changed;
    struct buffer waiting;
    bool started, writing, dropping;
    uint64_t dropped; /* and not yet reported */
};

struct outlet *outlet_new(int fd)
{
    struct outlet *outlet = NEW(struct outlet);
    outlet->fd = fd;
    pthread_mutex_init(&outlet->lock, NULL);
    pthread_cond_init(&outlet->changed, NULL);
    return outlet;
}

/* Returns how many lines were lost. Lines go in pieces that a pipe takes whole, so that neither
 * another writer nor molt's exit cuts one. */
static uint64_t write_lines(struct outlet *outlet, const char *lines, size_t length)
{
    for (size_t done = 0, stride_end = STRIDE; done < length;) {
        size_t piece = length - done < PIPE_BUF ? length - done : PIPE_BUF;
        size_t whole = whole_lines_length(lines + done, piece);
        ssize_t put = write(outlet->fd, lines + done, whole ? whole : piece);
        if (put > 0)
            done += (size_t)put;
        else if (put < 0 && (errno == EAGAIN || errno == EINTR))
            poll(&(struct pollfd){.fd = outlet->fd, .events = POLLOUT}, 1, -1);
        else
            return count_lines(lines + done, length - done);
        if (done >= stride_end) {
            outlet->last_stride = monotonic_now();
            stride_end = done + STRIDE;
        }
    }
    return 0;
}

/* This and the next are entered and left with the lock held. */
static void write_waiting(struct outlet *outlet, struct buffer *spare)
{
    struct buffer batch = outlet->waiting;
    outlet->waiting = *spare;
    outlet->last_stride = monotonic_now();
    pthread_mutex_unlock(&outlet->lock);
    uint64_t lost = write_lines(outlet, batch.bytes, batch.length);
    batch.length = 0;
    if (batch.capacity > SMALL_BUFFER)
        buffer_free(&batch);
    *spare = batch;
    pthread_mutex_lock(&outlet->lock);
    outlet->dropped += lost;
}

static void report_drops(struct outlet *outlet)
{
    uint64_t dropped = outlet->dropped;
    pthread_mutex_unlock(&outlet->lock);
    AUTO_BUFFER struct buffer report = {0};
    buffer_format(&report, "molt: dropped %" PRIu64 " line%s here: the console did not keep up\n",
                  dropped, dropped == 1 ? "" : "s");
    bool reported = !write_lines(outlet, report.bytes, report.length);
    pthread_mutex_lock(&outlet->lock);
    if (reported)
        outlet->dropped -= dropped;
}

static void *serve(void *context)
{
    struct outlet *outlet = context;
    struct buffer spare = {0};
    pthread_mutex_lock(&outlet->lock);
    for (;;) {
        while (outlet->waiting.length)
            write_waiting(outlet, &spare);
        outlet->dropping = false;
        if (outlet->dropped)
            report_drops(outlet);
        while (!outlet->waiting.length) {
            outlet->writing = false;
            pthread_cond_broadcast(&outlet->changed);
            pthread_cond_wait(&outlet->changed, &outlet->lock);
        }
    }
    return NULL;
}

/* With every signal blocked, a reader that left is EPIPE and a terminal never stops the writer. */
static bool start_thread(struct outlet *outlet)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, serve, outlet) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

static void notice_stall(struct outlet *outlet)
{
    if (outlet->waiting.length >= BEHIND && monotonic_now() - outlet->last_stride > PATIENCE)
        outlet->dropping = true;
}

void outlet_add(struct outlet *outlet, const char *lines, size_t length, bool precious)
{
    pthread_mutex_lock(&outlet->lock);
    notice_stall(outlet);
    if (outlet->waiting.length >= OVERFLOWING || (outlet->dropping && !precious)) {
        outlet->dropping = true;
        outlet->dropped += count_lines(lines, length);
    } else {
        if (!outlet->writing)
            outlet->last_stride = monotonic_now();
        buffer_add(&outlet->waiting, lines, length);
        outlet->writing = true;
    }
    if (!outlet->started)
        outlet->started = start_thread(outlet);
    pthread_mutex_unlock(&outlet->lock);
    pthread_cond_broadcast(&outlet->changed);
}

bool outlet_behind(struct outlet *outlet)
{
    pthread_mutex_lock(&outlet->lock);
    notice_stall(outlet);
    bool behind = outlet->waiting.length >= BEHIND && !outlet->dropping;
    pthread_mutex_unlock(&outlet->lock);
    return behind;
}

bool outlet_dropping(struct outlet *outlet)
{
    pthread_mutex_lock(&outlet->lock);
    bool dropping = outlet->dropping;
    pthread_mutex_unlock(&outlet->lock);
    return dropping;
}

void outlet_flush(struct outlet *outlet, millis patience, millis deadline)
{
    pthread_mutex_lock(&outlet->lock);
    while (outlet->started && outlet->writing) {
        millis stalled = outlet->last_stride + patience;
        millis end = stalled < deadline ? stalled : deadline;
        if (monotonic_now() >= end)
            break;
        pthread_cond_clockwait(&outlet->changed, &outlet->lock, CLOCK_MONOTONIC,
                               &(struct timespec){end / SECOND, end % SECOND * 1000000});
    }
    pthread_mutex_unlock(&outlet->lock);
}
