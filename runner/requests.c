/* What this domain asks of the supervisor, from any thread.
 *
 * No thread is set aside to read answers. Whoever is waiting reads, and hands on what is another's:
 * the main thread, and at most one other at a time. */
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "base/list.h"
#include "runner/runner.h"

enum {
    NOTIFICATION_BACKLOG = 10000, /* past this, a busy main thread misses the newest */
};

struct sent_request {
    TAILQ_ENTRY(sent_request) link;
    uint64_t id;
    bool on_main_thread;
    bool done, lost;
    int code;
    char *answer;
};

struct queued_notification {
    TAILQ_ENTRY(queued_notification) link;
    char *line;
};

static atomic_bool connected;
static atomic_uint_least64_t last_id;
static atomic_size_t notification_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, sent_request) waiters = TAILQ_HEAD_INITIALIZER(waiters);
static TAILQ_HEAD(, queued_notification) notifications = TAILQ_HEAD_INITIALIZER(notifications);
static struct line_reader reader;
static struct sent_request *watcher; /* the other thread that polls the socket */
static int watcher_wake_fd;

bool requests_init(char **error)
{
    watcher_wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    connected = watcher_wake_fd >= 0;
    return connected || FAIL(error, "cannot make an eventfd: %m");
}

int requests_socket(void)
{
    return connected ? DOMAIN_REQUESTS_FD : -1;
}

static void finish(struct sent_request *waiter, int code, char *answer)
{
    TAILQ_REMOVE(&waiters, waiter, link);
    waiter->done = true;
    waiter->code = code;
    waiter->answer = answer;
    if (waiter == watcher)
        eventfd_write(watcher_wake_fd, 1);
    else if (!waiter->on_main_thread)
        pthread_cond_broadcast(&changed);
    else if (!on_main_thread())
        domain_wake();
}

static void lose_all(const char *why)
{
    EACH_SAFELY (waiter, &waiters) {
        waiter->lost = true;
        finish(waiter, RPC_OUTCOME_UNKNOWN, copy_string(why));
    }
}

static void take_response(const struct message *response)
{
    int64_t id;
    if (!value_integer(response->id, &id))
        return;
    EACH (waiter, &waiters) {
        if (waiter->id != (uint64_t)id)
            continue;
        int code = 0;
        char *answer = response->error.bytes
                           ? message_error(response, &code)
                           : copy_bytes(response->result.bytes, response->result.length);
        finish(waiter, code, answer);
        return;
    }
}

static void keep_notification(struct slice line)
{
    if (notification_count == NOTIFICATION_BACKLOG)
        return;
    struct queued_notification *notification = NEW(struct queued_notification);
    notification->line = copy_bytes(line.bytes, line.length);
    TAILQ_INSERT_TAIL(&notifications, notification, link);
    notification_count++;
    if (!on_main_thread())
        domain_wake();
}

static void take_line(struct slice line)
{
    AUTO_FREE char *error = NULL;
    struct message message;
    if (message_parse(line, &message, &error))
        return;
    if (!message.method.bytes) {
        take_response(&message);
        return;
    }
    if (value_is(message.method, "resumed"))
        lose_all("outcome unknown: the supervisor was restarted");
    keep_notification(line);
}

/* With the lock held, so that what poll saw is still there to read. */
static void collect(void)
{
    struct pollfd socket = {.fd = requests_socket(), .events = POLLIN};
    if (poll(&socket, 1, 0) <= 0)
        return;
    ssize_t length = reader_fill(&reader, DOMAIN_REQUESTS_FD, false);
    if (length == 0 || (length < 0 && errno != EINTR)) {
        connected = false;
        lose_all("outcome unknown: the supervisor has gone");
    }
    struct slice line;
    for (enum line_status status; (status = reader_next(&reader, &line)) != LINE_NONE;)
        if (status == LINE_READY)
            take_line(line);
}

void requests_collect(void)
{
    pthread_mutex_lock(&lock);
    collect();
    pthread_mutex_unlock(&lock);
}

bool requests_tell_notification(void)
{
    if (!notification_count)
        return false;
    pthread_mutex_lock(&lock);
    struct queued_notification *first = TAILQ_FIRST(&notifications);
    TAILQ_REMOVE(&notifications, first, link);
    notification_count--;
    pthread_mutex_unlock(&lock);
    events_emit(MOLT_NOTIFICATION, first->line);
    free(first->line);
    free(first);
    return true;
}

static void watch_socket(struct sent_request *waiter)
{
    struct pollfd watched[] = {{.fd = DOMAIN_REQUESTS_FD, .events = POLLIN},
                               {.fd = watcher_wake_fd, .events = POLLIN}};
    watcher = waiter;
    pthread_mutex_unlock(&lock);
    poll(watched, COUNT(watched), -1);
    pthread_mutex_lock(&lock);
    watcher = NULL;
    if (watched[1].revents)
        eventfd_read(watcher_wake_fd, &(eventfd_t){0});
    collect();
    pthread_cond_broadcast(&changed);
}

static void await_answer(struct sent_request *waiter, enum request_kind kind)
{
    pthread_mutex_lock(&lock);
    while (!waiter->done) {
        if (waiter->on_main_thread) {
            pthread_mutex_unlock(&lock);
            orders_wait(kind == REQUEST_ONCE);
            pthread_mutex_lock(&lock);
        } else if (watcher) {
            pthread_cond_wait(&changed, &lock);
        } else {
            watch_socket(waiter);
        }
    }
    pthread_mutex_unlock(&lock);
}

static bool add_waiter(struct sent_request *waiter)
{
    pthread_mutex_lock(&lock);
    collect(); /* an old `resumed` must not be taken as being about this request */
    bool possible = connected;
    if (possible)
        TAILQ_INSERT_TAIL(&waiters, waiter, link);
    pthread_mutex_unlock(&lock);
    return possible;
}

/* The supervisor stops reading while much of its output is unread, so a sender that has to wait
 * reads too. If the supervisor has gone, reading shows it. */
static void send_request(const struct buffer *line)
{
    static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&sending);
    for (size_t done = 0; done < line->length;) {
        ssize_t sent = send(DOMAIN_REQUESTS_FD, line->bytes + done, line->length - done,
                            MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0) {
            done += (size_t)sent;
            continue;
        }
        if (errno != EAGAIN)
            break;
        poll(&(struct pollfd){.fd = DOMAIN_REQUESTS_FD, .events = POLLIN | POLLOUT}, 1, -1);
        requests_collect();
    }
    pthread_mutex_unlock(&sending);
}

static struct sent_request ask_once(enum request_kind kind, const char *method, const char *params)
{
    struct sent_request waiter = {.id = ++last_id, .on_main_thread = on_main_thread()};
    AUTO_BUFFER struct buffer line = {0};
    add_request(&line, waiter.id, method, slice_of(params));
    if (line.length > MESSAGE_LIMIT)
        return (struct sent_request){
            .code = RPC_LIMIT, .answer = copy_string("the request is past the limit of 16 MiB")};
    if (!in_domain_process() || !add_waiter(&waiter))
        return (struct sent_request){.code = RPC_NOT_RUNNING,
                                     .answer = copy_string("this process has no supervisor")};
    send_request(&line);
    await_answer(&waiter, kind);
    return waiter;
}

int request(enum request_kind kind, const char *method, const char *params, char **answer)
{
    int cancel_state; /* a waiter lives on its thread's stack */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct sent_request outcome = ask_once(kind, method, params);
    while (outcome.lost && kind == REQUEST_REPEATABLE) {
        free(outcome.answer);
        outcome = ask_once(kind, method, params);
    }
    pthread_setcancelstate(cancel_state, NULL);
    if (answer)
        *answer = outcome.answer;
    else
        free(outcome.answer);
    return outcome.code;
}
