/* A domain's processes: starting them, stopping them, and hearing of their end. */
#include "supervisor/wiring/domains.h"

#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "supervisor/logs/capture.h"
#include "supervisor/loop/kept.h"
#include "supervisor/process/notify.h"
#include "supervisor/state/directory.h"
#include "supervisor/traffic/handover.h"
#include "supervisor/wiring/templates.h"

static bool lends_terminal;
static struct termios terminal_modes;

void lend_terminal(bool lend)
{
    if (lend != lends_terminal)
        lends_terminal = lend && tcgetattr(STDIN_FILENO, &terminal_modes) == 0;
}

bool terminal_is_lent(void)
{
    return lends_terminal;
}

char *describe_exit(int status)
{
    if (status < 0)
        return format("exited");
    if (WIFEXITED(status))
        return format("exited with status %d", WEXITSTATUS(status));
    const char *name = sigabbrev_np(WTERMSIG(status));
    return name ? format("killed by SIG%s", name) : format("killed by signal %d", WTERMSIG(status));
}

static void add_part(struct buffer *text, const char *separator, char *part)
{
    if (part && *part)
        buffer_format(text, "%s%s", separator, part);
    free(part);
}

void add_unmet_checks(struct buffer *text, const struct domain_io *io)
{
    if (io->domain->state != DOMAIN_STARTING)
        return;
    add_part(text, ": ", checks_explain(io));
    if (io->handover)
        add_part(text, "; ", handover_explain(io->handover));
}

/* How the C library, Node and SQLite say so. Root's writes are not refused. */
static bool may_have_written(const struct domain_io *io, const char *output)
{
    static const char *const signs[] = {"permission denied", "unable to open database file",
                                        "readonly database"};
    if (!output || io->uid == 0 || !*io->domain->generation->release.snapshot)
        return false;
    for (size_t i = 0; i < COUNT(signs); i++)
        if (strcasestr(output, signs[i]))
            return true;
    return false;
}

static char *explain(struct domain_io *io, const char *what, bool with_checks)
{
    struct buffer text = {0};
    buffer_add_string(&text, what);
    if (with_checks)
        add_unmet_checks(&text, io);
    char *output = io->capture ? capture_tail(io->capture) : NULL;
    if (may_have_written(io, output))
        buffer_add_string(&text, "; if it writes in its own folder, which is a read-only copy, "
                                 "name those paths in `persist` or `scratch`");
    add_part(&text, "\n", output);
    return buffer_take(&text);
}

char *world_explain(struct domain *domain, const char *what)
{
    return explain(domain->world, what, true);
}

void condemn_domain(struct domain_io *io, const char *what)
{
    AUTO_FREE char *why = explain(io, what, false);
    domain_unhealthy(io->domain, why);
}

static void on_exited(void *context, int status, bool left_children)
{
    struct domain_io *io = context;
    struct domain *domain = io->domain;
    io->ended = true;
    checks_end(io);
    orders_close(io);
    int code = status < 0 ? 1 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    AUTO_FREE char *what = describe_exit(status);
    if (domain->prepares) {
        set_error(&what, "prepare %s", what);
    } else if (code == 0 && left_children && domain->state < DOMAIN_DRAINING) {
        set_error(&what, "it daemonises: it exited with status 0 and left processes behind, which "
                         "are stopped; make it stay in the foreground");
        if (is_one_shot(settings_of(io)))
            warn(app_of(io), "%s", what);
        else
            code = 1;
    }
    AUTO_FREE char *why = domain->state < DOMAIN_DRAINING ? explain(io, what, false) : NULL;
    domain_exited(domain, code, why);
}

static struct domain_io *new_io(struct domain *domain)
{
    struct domain_io *io = NEW(struct domain_io);
    *io = (struct domain_io){.domain = domain, .far_end = -1, .notify_fd = -1};
    TAILQ_INIT(&io->outstanding);
    return io;
}

static void free_io(struct domain_io *io)
{
    checks_end(io);
    orders_close(io);
    fork_cancel(io);
    capture_close(io->capture);
    if (io->handover)
        handover_close(io->handover);
    if (io->notify_fd >= 0) {
        AUTO_FREE char *directory = state_path("notify");
        notify_unlink(directory, io->domain->id);
    }
    loop_forget(&io->notify_watch);
    kept_close(&io->notify_fd);
    free(io);
}

static void on_gone(void *context)
{
    struct domain_io *io = context;
    struct domain *domain = io->domain;
    if (!io->capture && lends_terminal)
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal_modes);
    free_io(io);
    domain_gone(domain);
}

static const struct tree_callbacks tree_callbacks = {on_exited, on_gone};

void condemn_for_handover(void *io, const struct failure *failure)
{
    condemn_domain(io, failure->text);
}

/* Takes up whatever the domain's state says is in progress. */
static void attend(struct domain_io *io)
{
    enum domain_state state = io->domain->state;
    order_next_step(io, "stopped");
    if (state == DOMAIN_RUNNING || (state == DOMAIN_STARTING && !takes_steps(io)))
        checks_begin(io);
}

bool world_launch(struct domain *domain, char **error)
{
    struct domain_io *io = new_io(domain);
    domain->id = state_next_id();
    if (!launch_domain(io, &tree_callbacks, error)) {
        if (domain->prepares)
            set_error(error, "prepare: %s", *error);
        free_io(io);
        return false;
    }
    domain->world = io;
    if (!io->fork)
        attend(io);
    return true;
}

void world_start(struct domain *domain)
{
    order_next_step(domain->world, NULL);
}

void world_stop(struct domain *domain, const char *why)
{
    struct domain_io *io = domain->world;
    checks_end(io);
    order_next_step(io, why);
    tree_stop(io->tree, settings_of(io)->stop_signal, takes_steps(io));
}

void world_kill(struct domain *domain)
{
    struct domain_io *io = domain->world;
    checks_end(io);
    tree_kill(io->tree);
}

void domain_io_save(struct buffer *out, const struct domain_io *io, bool leaving)
{
    tree_save(out, "tree", io->tree);
    if (io->capture)
        capture_save(out, "capture", io->capture, leaving);
    if (io->handover)
        handover_save(out, "handover", io->handover);
    if (io->orders)
        orders_save(out, io, leaving);
    if (io->template_pid)
        add_number_member(out, "template", io->template_pid);
    if (io->notify_fd >= 0) {
        open_object(out, "notify");
        add_number_member(out, "fd", io->notify_fd);
        add_number_member(out, "uid", io->uid);
        add_flag_member(out, "ready", io->notified);
        close_object(out);
    }
}

void domain_io_resume(struct domain *domain, const json_t *saved)
{
    struct domain_io *io = domain->world = new_io(domain);
    struct generation *generation = domain->generation;
    const json_t *part;
    io->tree = tree_resume(json_object_get(saved, "tree"), domain->id, &tree_callbacks, io);
    io->template_pid = (pid_t)integer_member(saved, "template");
    if ((part = json_object_get(saved, "capture")))
        io->capture = capture_resume(app_of(io)->log, part, domain->id);
    if ((part = json_object_get(saved, "handover")))
        io->handover = handover_resume(part, app_of(io)->ports, generation->slot,
                                       generation->release.settings, condemn_for_handover, io);
    if ((part = json_object_get(saved, "orders")))
        orders_resume(io, part);
    if ((part = json_object_get(saved, "notify")) && kept_claim((int)integer_member(part, "fd"))) {
        io->notify_fd = (int)integer_member(part, "fd");
        io->uid = (uid_t)integer_member(part, "uid");
        io->notified = flag_member(part, "ready");
        watch_notify_socket(io);
    }
    attend(io);
}
