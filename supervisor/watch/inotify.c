/* The one inotify descriptor, shared out. Any number of listeners may watch the same directory. */
#include <search.h>

#include "supervisor/watch/internal.h"

enum {
    READ_SIZE = 16 * 1024,
    MOST_DRAINING_READS = 64,
    SWEEP_STEP = 256,
};

struct kernel_watch {
    int number;
    LIST_HEAD(, subscription) subscriptions;
};

struct subscription {
    LIST_ENTRY(subscription) of_watch, of_listener;
    struct kernel_watch *watch;
    struct inotify_listener *listener; /* NULL once it has ended */
    uint32_t mask;
    int tag;
    char label[];
};

static int inotify = -1;
static void *watches; /* by number, for tsearch */
static LIST_HEAD(, inotify_listener) listeners;
/* These are freed a few at a time: each removed watch queues an event, so a whole tree at once
 * would overflow the queue. Meanwhile a listener that subscribes again misses nothing. */
static LIST_HEAD(, subscription) ended;
static struct event *sweeper;

static int by_number(const void *a, const void *b)
{
    int first = ((const struct kernel_watch *)a)->number,
        second = ((const struct kernel_watch *)b)->number;
    return (first > second) - (first < second);
}

static struct kernel_watch *find_watch(int number)
{
    struct kernel_watch **found =
        tfind(&(struct kernel_watch){.number = number}, &watches, by_number);
    return found ? *found : NULL;
}

static void sweep_some(size_t most)
{
    for (struct subscription *next = LIST_FIRST(&ended), *old; (old = next) && most--;) {
        next = LIST_NEXT(old, of_listener);
        struct kernel_watch *watch = old->watch;
        LIST_REMOVE(old, of_listener);
        LIST_REMOVE(old, of_watch);
        free(old);
        if (LIST_EMPTY(&watch->subscriptions)) {
            inotify_rm_watch(inotify, watch->number);
            tdelete(watch, &watches, by_number);
            free(watch);
        }
    }
}

ON_EVENT(sweep, unused)
{
    sweep_some(SWEEP_STEP);
    if (!LIST_EMPTY(&ended))
        loop_set(sweeper, 0);
}

static void end_subscription(struct subscription *subscription)
{
    if (LIST_EMPTY(&ended))
        loop_set(sweeper, 0);
    subscription->listener = NULL;
    LIST_REMOVE(subscription, of_listener);
    LIST_INSERT_HEAD(&ended, subscription, of_listener);
}

static void deliver(const struct inotify_event *raw)
{
    struct watch_event event = {.mask = raw->mask, .name = raw->len ? raw->name : ""};
    if (raw->mask & IN_Q_OVERFLOW) {
        for (struct inotify_listener *each = LIST_FIRST(&listeners); each;
             each = LIST_NEXT(each, link))
            each->on_event(each->context, &event);
        return;
    }
    struct kernel_watch *watch = find_watch(raw->wd);
    for (struct subscription *each = watch ? LIST_FIRST(&watch->subscriptions) : NULL; each;
         each = LIST_NEXT(each, of_watch)) {
        event.label = each->label;
        event.tag = each->tag;
        if (each->listener && (raw->mask & IN_IGNORED))
            end_subscription(each);
        else if (each->listener && (raw->mask & (each->mask | IN_UNMOUNT)))
            each->listener->on_event(each->listener->context, &event);
    }
}

static bool read_events(void)
{
    _Alignas(struct inotify_event) char events[READ_SIZE];
    ssize_t length = read(inotify, events, sizeof events);
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *raw = (const void *)(events + at);
        deliver(raw);
        at += (ssize_t)(sizeof *raw + raw->len);
    }
    return length > 0;
}

ON_EVENT(readable, unused)
{
    read_events();
}

void inotify_drain(void)
{
    for (int reads = 0; inotify >= 0 && reads < MOST_DRAINING_READS && read_events(); reads++)
        continue;
}

static bool start(void)
{
    inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (inotify < 0)
        return false;
    loop_watch(inotify, EV_READ, readable, NULL);
    sweeper = loop_timer(sweep, NULL);
    return true;
}

static struct kernel_watch *add_watch(const char *path, uint32_t mask)
{
    mask |= IN_MASK_ADD | IN_ONLYDIR | IN_DONT_FOLLOW | IN_EXCL_UNLINK;
    int number = inotify_add_watch(inotify, path, mask);
    while (number < 0 && errno == ENOSPC && !LIST_EMPTY(&ended)) {
        sweep_some(SWEEP_STEP);
        number = inotify_add_watch(inotify, path, mask);
    }
    if (number < 0)
        return NULL;
    struct kernel_watch *watch = find_watch(number);
    if (!watch) {
        watch = NEW(struct kernel_watch);
        watch->number = number;
        if (!tsearch(watch, &watches, by_number))
            abort();
    }
    return watch;
}

bool inotify_subscribe(struct inotify_listener *listener, const char *path, uint32_t mask,
                       const char *label, int tag)
{
    struct kernel_watch *watch = inotify >= 0 || start() ? add_watch(path, mask) : NULL;
    if (!watch)
        return false;
    /* A directory that arrives while its parent is being read is met twice. */
    struct subscription *newest = LIST_FIRST(&watch->subscriptions);
    if (newest && newest->listener == listener && newest->mask == mask &&
        strcmp(newest->label, label) == 0)
        return true;
    struct subscription *subscription = allocate(1, sizeof *subscription + strlen(label) + 1);
    *subscription =
        (struct subscription){.watch = watch, .listener = listener, .mask = mask, .tag = tag};
    stpcpy(subscription->label, label);
    LIST_INSERT_HEAD(&watch->subscriptions, subscription, of_watch);
    LIST_INSERT_HEAD(&listener->subscriptions, subscription, of_listener);
    return true;
}

void inotify_unsubscribe(struct inotify_listener *listener, const char *below)
{
    for (struct subscription *next = LIST_FIRST(&listener->subscriptions), *each; (each = next);) {
        next = LIST_NEXT(each, of_listener);
        if (!below || path_below(each->label, below))
            end_subscription(each);
    }
}

void listener_open(struct inotify_listener *listener,
                   void (*on_event)(void *, const struct watch_event *), void *context)
{
    *listener = (struct inotify_listener){.on_event = on_event, .context = context};
    LIST_INSERT_HEAD(&listeners, listener, link);
}

void listener_close(struct inotify_listener *listener)
{
    inotify_unsubscribe(listener, NULL);
    LIST_REMOVE(listener, link);
}

const char *inotify_explain(int cause)
{
    if (cause == ENOSPC)
        return "the limit fs.inotify.max_user_watches is reached";
    if (cause == EMFILE && inotify < 0)
        return "the limit fs.inotify.max_user_instances, or that on open files, is reached";
    return strerror(cause);
}
