#include "supervisor/launch/templates.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "ipc/stream.h"
#include "ipc/template.h"
#include "supervisor/state/directory.h"

/* A template that owes an answer for this long is stuck, perhaps in a library's constructor. */
#define ANSWER_TIMEOUT (5 * SECOND)

struct fork {
    TAILQ_ENTRY(fork) link;
    struct domain *domain; /* NULL once cancelled */
    fork_callback *forked;
    struct buffer request;     /* empty once sent */
    int fds[FORK_DESCRIPTORS]; /* copies, while the request waits for room */
};

struct warm_template {
    TAILQ_ENTRY(warm_template) link;
    char *key;
    unsigned references; /* generations, and the tree */
    struct tree *tree;
    int fd; /* -1 once it is of no more use */
    struct event *watch, *deadline;
    TAILQ_HEAD(forks, fork) forks; /* in the order of their answers */
};

static TAILQ_HEAD(, warm_template) templates = TAILQ_HEAD_INITIALIZER(templates);

static void forget_request(struct fork *fork)
{
    for (size_t i = 0; i < FORK_DESCRIPTORS; i++)
        close_at(&fork->fds[i]);
    buffer_free(&fork->request);
}

void fork_cancel(struct domain *domain)
{
    struct fork *fork = take_pointer(&domain->world->fork);
    if (fork)
        fork->domain = NULL;
}

/* Gives the domain that still waits for that fork, if any. */
static struct domain *finish_first(struct warm_template *warm)
{
    AUTO_FREE struct fork *fork = TAILQ_FIRST(&warm->forks);
    TAILQ_REMOVE(&warm->forks, fork, link);
    forget_request(fork);
    if (!fork->domain)
        return NULL;
    fork->domain->world->fork = NULL;
    return tree_is_expected(fork->domain->world->tree) ? fork->domain : NULL;
}

static bool adopt_first(struct warm_template *warm, pid_t pid)
{
    struct domain *domain = TAILQ_FIRST(&warm->forks)->domain;
    if (domain && tree_is_expected(domain->world->tree)) {
        if (!tree_adopt(domain->world->tree, pid))
            return false;
        domain->world->template_pid = tree_pid(warm->tree);
        TAILQ_FIRST(&warm->forks)->forked(domain);
        mark_changed(app_of(domain));
    }
    finish_first(warm);
    return true;
}

/* What does not fit now goes when an answer has made room. */
static bool send_request(struct warm_template *warm, struct fork *fork, const int *fds)
{
    if (stream_send(warm->fd, fork->request.bytes, fork->request.length, fds, FORK_DESCRIPTORS) <
        0) {
        if (fork == TAILQ_FIRST(&warm->forks))
            shutdown(warm->fd, SHUT_RDWR);
        return false;
    }
    forget_request(fork);
    return true;
}

static void give_up(struct warm_template *warm)
{
    loop_forget(&warm->watch);
    loop_forget(&warm->deadline);
    close_at(&warm->fd);
    if (warm->tree)
        tree_kill(warm->tree);
    for (const struct app *warned = NULL; !TAILQ_EMPTY(&warm->forks);) {
        struct domain *domain = finish_first(warm);
        if (!domain)
            continue;
        if (app_of(domain) != warned)
            warn(app_of(domain),
                 "not sharing until the next generation: its template made no process");
        warned = app_of(domain);
        domain_withdraw(domain);
    }
}

static void drop_reference(struct warm_template *warm)
{
    if (--warm->references)
        return;
    TAILQ_REMOVE(&templates, warm, link);
    free(warm->key);
    free(warm);
}

void template_drop(struct warm_template *warm)
{
    if (warm->references == (warm->tree ? 2 : 1))
        give_up(warm);
    drop_reference(warm);
}

ON_EVENT(on_answers, context)
{
    struct warm_template *warm = context;
    pid_t pid;
    ssize_t got = recv(warm->fd, &pid, sizeof pid, 0);
    if (got < 0 && errno == EAGAIN)
        return;
    if (got != sizeof pid || TAILQ_EMPTY(&warm->forks) || !adopt_first(warm, pid)) {
        give_up(warm);
        return;
    }
    loop_set(warm->deadline, TAILQ_EMPTY(&warm->forks) ? NEVER : ANSWER_TIMEOUT);
    EACH (fork, &warm->forks)
        if (fork->request.length && !send_request(warm, fork, fork->fds))
            break;
}

ON_EVENT(on_deadline, warm)
{
    give_up(warm);
}

static void on_exited(void *context, int status, bool left_children)
{
    (void)status, (void)left_children;
    give_up(context);
}

static void on_gone(void *context)
{
    struct warm_template *warm = context;
    warm->tree = NULL;
    drop_reference(warm);
}

static struct warm_template *start_template(const char *key, struct launch *launch,
                                            struct failure *failure)
{
    static const struct tree_callbacks callbacks = {on_exited, on_gone};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        failure_set_errno(failure, "cannot make a socket for a template");
        return NULL;
    }
    AUTO_CLOSE int near = ends[0], far = ends[1];
    while (launch->fd_count < TEMPLATE_FD)
        launch->fds[launch->fd_count++] = null_fd;
    launch->fds[launch->fd_count++] = far;
    AUTO_FREE struct warm_template *warm = NEW(struct warm_template);
    if (!(warm->tree = tree_launch(launch, state_next_id(), &callbacks, warm, failure)))
        return NULL;
    warm->key = copy_string(key);
    warm->references = 1;
    warm->fd = take_fd(&near);
    fcntl(warm->fd, F_SETFL, O_NONBLOCK);
    warm->watch = loop_watch(warm->fd, EV_READ, on_answers, warm);
    warm->deadline = loop_timer(on_deadline, warm);
    TAILQ_INIT(&warm->forks);
    TAILQ_INSERT_TAIL(&templates, warm, link);
    return take_pointer(&warm);
}

struct warm_template *template_retain(const char *key, struct launch *launch,
                                      struct failure *failure)
{
    struct warm_template *found = NULL;
    EACH (warm, &templates)
        if (warm->fd >= 0 && same_string(warm->key, key))
            found = warm;
    if (!found)
        found = start_template(key, launch, failure);
    if (found)
        found->references++;
    return found;
}

static void add_field(struct buffer *request, enum fork_field kind, const char *text)
{
    buffer_add(request, &(char){(char)kind}, 1);
    buffer_add(request, text, strlen(text) + 1);
}

static void add_fields(struct buffer *request, enum fork_field kind, const struct strings *texts)
{
    EACH_STRING (text, texts)
        add_field(request, kind, text);
}

static struct buffer make_request(const struct domain *domain, const struct launch *launch,
                                  const struct strings *libraries)
{
    struct buffer request = {0};
    AUTO_FREE char *mark = format("%ju", (uintmax_t)tree_mark(domain->id));
    add_field(&request, FORK_MARK, mark);
    add_field(&request, FORK_DIRECTORY, launch->directory);
    add_fields(&request, FORK_ARGUMENT, &launch->arguments);
    add_fields(&request, FORK_VARIABLE, &launch->environment);
    add_fields(&request, FORK_LIBRARY, libraries);
    return request;
}

static bool copy_descriptors(struct fork *fork, const int *fds)
{
    for (size_t i = 0; i < FORK_DESCRIPTORS; i++)
        if ((fork->fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, 0)) < 0)
            return false;
    return true;
}

bool template_fork(struct warm_template *warm, struct domain *domain, const struct launch *launch,
                   const struct strings *libraries, fork_callback *forked)
{
    if (warm->fd < 0)
        return false;
    const struct fork *last = TAILQ_LAST(&warm->forks, forks);
    struct fork *fork = NEW(struct fork);
    *fork = (struct fork){
        .domain = domain, .forked = forked, .request = make_request(domain, launch, libraries)};
    memset(fork->fds, -1, sizeof fork->fds);
    bool fits = fork->request.length <= FORK_REQUEST_LIMIT;
    TAILQ_INSERT_TAIL(&warm->forks, fork, link);
    bool sent = fits && !(last && last->request.length) && send_request(warm, fork, launch->fds);
    if (!sent && !(fits && copy_descriptors(fork, launch->fds))) {
        TAILQ_REMOVE(&warm->forks, fork, link);
        forget_request(fork);
        free(fork);
        return false;
    }
    if (!last)
        loop_set(warm->deadline, ANSWER_TIMEOUT);
    domain->world->fork = fork;
    return true;
}
