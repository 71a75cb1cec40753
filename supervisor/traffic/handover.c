#include "supervisor/traffic/handover.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "supervisor/loop/kept.h"
#include "supervisor/traffic/intercept.h"
#include "supervisor/traffic/slots.h"

enum {
    MOST_UNLISTED = 4
};

struct handover {
    int listener;
    struct ports *ports;
    int slot;
    struct settings *settings;
    handover_callback *failed;
    void *context;

    struct event *watch, *timer;
    bool prepared;           /* the pool for the call in hand is there, and saved */
    struct strings bound;    /* entries of `listen` */
    struct strings unlisted; /* the first few other addresses that it bound */
};

/* A call that was received and never answered hangs for good. So the kernel writes each into kept
 * memory, where the next supervisor finds it, and only one is in hand at a time. */
struct pending_call_page {
    struct seccomp_notif call;
    int listener;
};
static struct pending_call_page *in_hand;
static int page_fd = -1;
static struct handover *answering;

static bool map_page(int fd)
{
    void *memory = mmap(NULL, sizeof *in_hand, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    in_hand = memory;
    page_fd = fd;
    return true;
}

static void open_page(void)
{
    /* With no descriptor to spare, only a kill is not survived. */
    static struct pending_call_page unkept;
    AUTO_CLOSE int fd = memfd_create("molt-handover", MFD_CLOEXEC);
    if (fd >= 0 && ftruncate(fd, sizeof *in_hand) == 0 && map_page(fd))
        kept_add(take_fd(&fd));
    else
        in_hand = &unkept;
}

/* How well an entry suits a bind; 0 for not at all. An IPv4 bind must never get an IPv6 socket,
 * whose addresses the program has no room for. The other way round works. */
static int suitability(const struct handover *handover, const struct listen_entry *entry,
                       const struct stopped_call *call)
{
    const union inet_address *asked = &call->address, *listed = &entry->endpoint.inet;
    if (entry->address.path || entry->address.port != inet_port(asked))
        return 0;
    if (!entry->flexible && call->family == AF_INET && listed->any.sa_family == AF_INET6)
        return 0;
    return 1 + (listed->any.sa_family == asked->any.sa_family) +
           2 * !strings_contain(&handover->bound, entry->text) + 4 * inet_same_host(listed, asked);
}

static bool choose_entry(const struct handover *handover, const struct stopped_call *call,
                         struct listen_entry *chosen)
{
    int best = 0;
    for (size_t index = 0; index < handover->settings->listen.count; index++) {
        struct listen_entry entry = listen_entry(handover->settings, index);
        int score = suitability(handover, &entry, call);
        if (score > best) {
            best = score;
            *chosen = entry;
        }
    }
    return best > 0;
}

static struct endpoint endpoint_for(const struct listen_entry *entry,
                                    const struct stopped_call *call)
{
    if (!entry->flexible)
        return entry->endpoint;
    struct endpoint endpoint = {.inet = call->address};
    if (!entry->address.bare) {
        endpoint.inet = (union inet_address){.v6.sin6_family = (sa_family_t)call->family};
        inet_set_port(&endpoint.inet, entry->address.port);
    }
    endpoint.dual = endpoint.inet.any.sa_family == AF_INET6 && inet_is_wildcard(&endpoint.inet) &&
                    socket_option(call->socket, IPPROTO_IPV6, IPV6_V6ONLY) != 1;
    return endpoint;
}

static void note_unlisted(struct handover *handover, const struct stopped_call *call)
{
    AUTO_FREE char *address = inet_text(&call->address);
    if (!inet_port(&call->address) || handover->unlisted.count == MOST_UNLISTED ||
        strings_contain(&handover->unlisted, address))
        return;
    strings_add(&handover->unlisted, address);
    ports_settle(handover->ports);
}

static void give_socket(const struct stopped_call *call, int fd, struct failure *failure)
{
    int cause = stopped_call_substitute(call, fd) ? 0 : errno;
    stopped_call_answer(call, cause);
    /* An interrupted call comes again, if the program lives. */
    if (cause && cause != ENOENT && cause != ESRCH)
        failure_set(failure, cause, "cannot hand it a socket (%s); use sockets = \"inherit\"",
                    strerror(cause));
}

/* The answer waits for a turn of the loop, so that no program has a socket that is not saved. */
static bool answer_bind(struct handover *handover, const struct stopped_call *call,
                        struct failure *failure)
{
    struct listen_entry entry;
    if (!choose_entry(handover, call, &entry)) {
        note_unlisted(handover, call);
        stopped_call_continue(call);
        return true;
    }
    struct endpoint endpoint = endpoint_for(&entry, call);
    struct pool *pool = addresses_bind(handover->ports, handover->slot, &endpoint, failure);
    if (!pool)
        stopped_call_answer(call, EADDRINUSE);
    else if (handover->prepared)
        give_socket(call, pool_socket(pool, handover->slot), failure);
    else
        strings_add_once(&handover->bound, entry.text);
    return !pool || handover->prepared;
}

static bool is_lent(const struct handover *handover, ino_t socket)
{
    struct stat own;
    EACH (pool, &handover->ports->pools)
        if (fstat(pool_socket(pool, handover->slot), &own) == 0 && own.st_ino == socket)
            return true;
    return false;
}

/* False if the answer has to wait. A failure is one that the domain cannot get over. */
static bool answer(struct handover *handover, struct failure *failure)
{
    struct stopped_call call;
    enum call_kind kind = stopped_call_inspect(&call, handover->listener, &in_hand->call);
    AUTO_CLOSE int copy = call.socket; /* ours to close, on every return */
    if (kind == CALL_TCP && call.is_bind)
        return answer_bind(handover, &call, failure);
    if (kind == CALL_FORBIDDEN && call.is_bind && !handover_complete(handover)) {
        failure_set(
            failure, errno,
            "the system does not let molt see what it binds (%m); use sockets = \"inherit\"");
        stopped_call_answer(&call, EPERM);
        return true;
    }
    if (kind == CALL_TCP && is_lent(handover, call.inode))
        stopped_call_answer(&call, 0);
    else
        stopped_call_continue(&call);
    return true;
}

static void stop_answering(struct handover *handover)
{
    if (answering != handover)
        return;
    answering = NULL;
    in_hand->listener = -1;
}

ON_EVENT(try_answering, context)
{
    struct handover *handover = context;
    AUTO_FAILURE struct failure failure = {0};
    handover->prepared = !answer(handover, &failure);
    if (handover->prepared)
        loop_set(handover->timer, 0);
    else
        stop_answering(handover);
    if (failure.text)
        handover->failed(handover->context, &failure);
}

static void called(evutil_socket_t fd, short what, void *context)
{
    struct handover *handover = context;
    int ready = poll_now(fd, POLLIN); /* receiving would block if there were no call */
    if (ready & POLLHUP)
        loop_forget(&handover->watch);
    if (answering || ready != POLLIN)
        return;
    *in_hand = (struct pending_call_page){.listener = fd};
    if (ioctl(fd, SECCOMP_IOCTL_NOTIF_RECV, &in_hand->call) != 0)
        return;
    answering = handover;
    try_answering(fd, what, handover);
}

struct handover *handover_open(int listener, struct ports *ports, int slot,
                               struct settings *settings, handover_callback *failed, void *context)
{
    kept_add(listener);
    if (!in_hand)
        open_page();
    struct handover *handover = NEW(struct handover);
    *handover = (struct handover){.listener = listener,
                                  .ports = ports,
                                  .slot = slot,
                                  .settings = settings_retain(settings),
                                  .failed = failed,
                                  .context = context,
                                  .watch = loop_watch(listener, EV_READ, called, handover),
                                  .timer = loop_timer(try_answering, handover)};
    return handover;
}

void handover_close(struct handover *handover)
{
    if (!handover)
        return;
    stop_answering(handover);
    loop_forget(&handover->watch);
    loop_forget(&handover->timer);
    kept_close(&handover->listener);
    settings_drop(handover->settings);
    strings_free(&handover->bound);
    strings_free(&handover->unlisted);
    free(handover);
}

static const char *first_unbound(const struct handover *handover)
{
    EACH_STRING (text, &handover->settings->listen)
        if (!strings_contain(&handover->bound, text))
            return text;
    return NULL;
}

bool handover_complete(const struct handover *handover)
{
    return !first_unbound(handover);
}

char *handover_explain(const struct handover *handover)
{
    const char *unbound = first_unbound(handover);
    AUTO_FREE char *unlisted = strings_join(&handover->unlisted, " and ");
    if (!*unlisted)
        return unbound ? format("it has not bound %s", unbound) : NULL;
    if (!unbound)
        return format("it also binds %s, which listen lacks", unlisted);
    return format("it has not bound %s, but binds %s, which listen lacks", unbound, unlisted);
}

void handover_save(struct buffer *out, const char *name, const struct handover *handover)
{
    open_object(out, name);
    add_number_member(out, "listener", handover->listener);
    add_number_member(out, "journal", page_fd);
    add_byte_strings_member(out, "bound", &handover->bound);
    add_byte_strings_member(out, "unlisted", &handover->unlisted);
    close_object(out);
}

struct handover *handover_resume(const json_t *saved, struct ports *ports, int slot,
                                 struct settings *settings, handover_callback *failed,
                                 void *context)
{
    int listener = (int)integer_member(saved, "listener");
    int kept_page = (int)integer_member(saved, "journal");
    if (!json_is_object(saved) || !kept_claim(listener))
        return NULL;
    if (!in_hand && kept_claim(kept_page))
        map_page(kept_page);
    struct handover *handover = handover_open(listener, ports, slot, settings, failed, context);
    handover->bound = json_to_strings(json_object_get(saved, "bound"));
    handover->unlisted = json_to_strings(json_object_get(saved, "unlisted"));
    if (in_hand->listener == listener) {
        answering = handover;
        loop_set(handover->timer, 0);
    }
    return handover;
}
