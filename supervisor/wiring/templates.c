/* A template's process, and the forks that it has been asked for. */
#include "supervisor/wiring/templates.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "ipc/stream.h"
#include "ipc/template.h"
#include "supervisor/state/directory.h"

/* A template that owes an answer for this long is stuck, perhaps in a library's constructor. */
#define PATIENCE (5 * SECOND)

struct fork {
    TAILQ_ENTRY(fork) link;
    struct domain_io *io; /* NULL once cancelled */
    struct launch launch; /* its descriptors are copies, with the gate's far end after them */
    int gate;
    struct buffer request; /* empty once sent */
};

struct warm_template {
    TAILQ_ENTRY(warm_template) link;
    char *key;
    unsigned references; /* generations, and the tree */
    struct tree *tree;
    int fd; /* -1 once it is of no more use */
    struct event *watch, *deadline;
    TAILQ_HEAD(, fork) forks; /* in the order of their answers */
};

static TAILQ_HEAD(, warm_template) templates = TAILQ_HEAD_INITIALIZER(templates);

static void close_descriptors(struct fork *fork)
{
    for (size_t i = 0; i < FORK_DESCRIPTORS; i++)
        close_at(&fork->launch.fds[i]);
    close_at(&fork->gate);
}

void fork_cancel(struct domain_io *io)
{
    struct fork *fork = take_pointer(&io->fork);
    if (fork)
        fork->io = NULL;
}

static void launch_instead(struct fork *fork)
{
    struct domain_io *io = fork->io;
    const struct generation *generation = io->domain->generation;
    AUTO_FREE char *error = NULL;
    struct identity user;
    fork->launch.identity = &user;
    bool launched =
        find_user(app_of(io), settings_of(io), generation->release.snapshot, &user, &error) &&
        tree_start(io->tree, &fork->launch, &error);
    identity_free(&user);
    if (!launched)
        condemn_domain(io, error);
}

static void finish_first(struct warm_template *warm, pid_t pid)
{
    struct fork *fork = TAILQ_FIRST(&warm->forks);
    struct domain_io *io = fork->io;
    TAILQ_REMOVE(&warm->forks, fork, link);
    if (io) {
        io->fork = NULL;
        mark_changed(app_of(io));
    }
    if (io && tree_is_expected(io->tree)) {
        if (tree_adopt(io->tree, pid)) {
            io->template_pid = template_pid(warm);
            stream_send(fork->gate, "", 1, NULL, 0);
        } else {
            launch_instead(fork);
        }
    }
    close_descriptors(fork);
    launch_free(&fork->launch);
    buffer_free(&fork->request);
    free(fork);
}

/* What does not fit now goes when an answer has made room. */
static void send_requests(struct warm_template *warm)
{
    EACH (fork, &warm->forks) {
        if (!fork->request.length)
            continue;
        if (stream_send(warm->fd, fork->request.bytes, fork->request.length, fork->launch.fds,
                        FORK_DESCRIPTORS) < 0) {
            if (fork == TAILQ_FIRST(&warm->forks))
                shutdown(warm->fd, SHUT_RDWR);
            return;
        }
        buffer_free(&fork->request);
    }
}

static void give_up(struct warm_template *warm)
{
    loop_forget(&warm->watch);
    loop_forget(&warm->deadline);
    close_at(&warm->fd);
    if (warm->tree)
        tree_kill(warm->tree);
    while (!TAILQ_EMPTY(&warm->forks))
        finish_first(warm, -1);
}

static void let_go(struct warm_template *warm)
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
    let_go(warm);
}

ON_EVENT(on_answers, context)
{
    struct warm_template *warm = context;
    pid_t pid;
    ssize_t got;
    while ((got = recv(warm->fd, &pid, sizeof pid, 0)) == sizeof pid && !TAILQ_EMPTY(&warm->forks))
        finish_first(warm, pid);
    if (got >= 0 || errno != EAGAIN) {
        give_up(warm);
        return;
    }
    loop_set(warm->deadline, TAILQ_EMPTY(&warm->forks) ? NEVER : PATIENCE);
    send_requests(warm);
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
    let_go(warm);
}

static struct warm_template *start_template(const char *key, struct launch *launch, char **error)
{
    static const struct tree_callbacks callbacks = {on_exited, on_gone};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        set_error(error, "cannot make a socket for a template: %s", strerror(errno));
        return NULL;
    }
    AUTO_CLOSE int near = ends[0], far = ends[1];
    while (launch->fd_count < TEMPLATE_FD)
        launch->fds[launch->fd_count++] = supervisor.null_fd;
    launch->fds[launch->fd_count++] = far;
    AUTO_FREE struct warm_template *warm = NEW(struct warm_template);
    if (!(warm->tree = tree_launch(launch, state_next_id(), &callbacks, warm, error)))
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

struct warm_template *template_hold(const char *key, struct launch *launch, char **error)
{
    struct warm_template *found = NULL;
    EACH (warm, &templates)
        if (warm->fd >= 0 && same_string(warm->key, key))
            found = warm;
    if (!found)
        found = start_template(key, launch, error);
    if (found)
        found->references++;
    return found;
}

pid_t template_pid(const struct warm_template *warm)
{
    return warm->fd >= 0 ? tree_pid(warm->tree) : 0;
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

static bool copy_descriptors(struct fork *fork)
{
    int *fds = fork->launch.fds, gate[2] = {-1, -1};
    bool copied = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0;
    for (size_t i = 0; i < FORK_GATE; i++)
        copied &= (fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, 0)) >= 0;
    fds[FORK_GATE] = gate[0];
    fork->gate = gate[1];
    return copied;
}

bool template_fork(struct warm_template *warm, struct domain_io *io, struct launch *launch,
                   const struct strings *libraries, const struct tree_callbacks *callbacks)
{
    if (warm->fd < 0)
        return false;
    AUTO_FREE struct fork *fork = NEW(struct fork);
    *fork = (struct fork){.io = io, .launch = *launch};
    AUTO_FREE char *mark = format("%ju", (uintmax_t)tree_mark(io->domain->id));
    add_field(&fork->request, FORK_MARK, mark);
    add_field(&fork->request, FORK_DIRECTORY, launch->directory);
    add_fields(&fork->request, FORK_ARGUMENT, &launch->arguments);
    add_fields(&fork->request, FORK_VARIABLE, &launch->environment);
    add_fields(&fork->request, FORK_LIBRARY, libraries);
    if (!copy_descriptors(fork) || fork->request.length > FORK_REQUEST_LIMIT) {
        close_descriptors(fork);
        buffer_free(&fork->request);
        return false;
    }
    *launch = (struct launch){0};
    io->tree = tree_expect(io->domain->id, callbacks, io);
    io->fork = take_pointer(&fork);
    if (TAILQ_EMPTY(&warm->forks))
        loop_set(warm->deadline, PATIENCE);
    TAILQ_INSERT_TAIL(&warm->forks, io->fork, link);
    send_requests(warm);
    return true;
}
