/* What a domain has in the world, and how the app's programs are run. */
#pragma once

#include "supervisor/process/tree.h"
#include "supervisor/wiring/apps.h"

/* A request on a domain's orders socket that awaits its answer. Its owner keeps the memory. */
struct order {
    TAILQ_ENTRY(order) link;
    struct domain_io *io; /* NULL unless it is outstanding */
    uint64_t id;
    uint64_t end; /* where it ends in the stream */
    /* `reply` is NULL if the domain ended first. */
    void (*settled)(struct order *order, const struct message *reply, bool was_read);
};

/* How far a domain has come in showing that it works, and the check in progress. */
struct checks {
    enum check_step {
        CHECK_NONE,
        CHECK_NOTIFIED,
        CHECK_BOUND,
        CHECK_ACCEPTING,
        CHECK_ALIVE,
        CHECK_HEALTH,
    } step;
    millis began_at;
    struct event *timer, *watchdog;
    struct probe *probe;
    struct helper *helper;
    struct order order;
    unsigned failures; /* in a row */
    char *last_failure;
};

struct domain_io {
    struct domain *domain;
    struct tree *tree;
    bool ended;              /* its main process */
    struct capture *capture; /* NULL if it has the terminal */
    struct handover *handover;
    struct checks checks;

    struct peer *orders; /* NULL for a command without `methods` */
    int far_end;         /* the domain's own end, to see how much it had read when it died */
    TAILQ_HEAD(orders, order) outstanding;
    struct client *requests;
    json_t *handles; /* those that it has issued, each with its number of holders */

    struct fork *fork;  /* while its process is still to come from a template */
    pid_t template_pid; /* of the one that it came from, or 0 */

    int notify_fd;
    struct event *notify_watch;
    uid_t uid;
    bool notified;
};

static inline const struct settings *settings_of(const struct domain_io *io)
{
    return io->domain->generation->release.settings;
}

static inline struct app_io *app_of(const struct domain_io *io)
{
    return io_of(io->domain->generation->app);
}

/* Whether it is a runner, which takes `load`, `start` and `stop` as orders. */
static inline bool takes_steps(const struct domain_io *io)
{
    return io->orders && settings_of(io)->module;
}

/* ---- site.c ---- */

/* Where, and as whom, an app's programs run. */
struct site {
    struct app_io *io;
    const struct settings *settings;
    const char *source; /* NULL if none */
    char *root;         /* the place, or without snapshots the source; NULL if neither */
    bool copied;        /* `root` is a place */
    struct identity identity;
    struct shipped shipped;
};

#define AUTO_SITE __attribute__((cleanup(site_close)))
#define AUTO_LAUNCH __attribute__((cleanup(launch_free)))

bool find_user(struct app_io *io, const struct settings *settings, const char *snapshot,
               struct identity *identity, char **error);
/* Fills in only the paths. False if the app that it follows is gone. */
bool site_locate(struct site *site, struct app_io *io, const struct release *release,
                 const char *place);
bool site_open(struct site *site, struct app_io *io, const struct release *release,
               const char *place, char **error);
void site_close(struct site *site);
/* `text`, with paths that name a copied file in the source leading to the copy. */
NEVER_NULL char *site_translate(const struct site *site, const char *text, bool for_shell);

/* ---- environment.c ---- */

const char *get_variable(const struct launch *launch, const char *name);
PRINTF(3, 4) void set_variable(struct launch *launch, const char *name, const char *text, ...);
/* Everything but the program and the descriptors. The site must outlive the launch. */
void plan_launch(const struct site *site, struct launch *launch);
void plan_command(const struct site *site, const struct strings *command, struct launch *launch);
void plan_module(const struct site *site, struct launch *launch);

/* ---- domains.c ---- */

NEVER_NULL char *describe_exit(int status);
/* Goes on a sentence about a starting domain with what it has yet to show. */
void add_unmet_checks(struct buffer *text, const struct domain_io *io);
/* Fails the domain, with `what` and whatever explains it. */
void condemn_domain(struct domain_io *io, const char *what);
void domain_io_save(struct buffer *out, const struct domain_io *io, bool leaving);
void domain_io_resume(struct domain *domain, const json_t *saved);
void condemn_for_handover(void *io, const struct failure *failure);
void lend_terminal(bool lend);
bool terminal_is_lent(void);

/* ---- launching.c ---- */

/* Sets its tree. */
bool launch_domain(struct domain_io *io, const struct tree_callbacks *callbacks, char **error);
/* The launches that came together are over. */
void forget_plan(void);

/* ---- orders.c ---- */

/* Leaves the domain's two ends in `far_ends`; the caller closes the second. */
bool orders_open(struct domain_io *io, int far_ends[static 2], char **error);
void orders_close(struct domain_io *io);
/* Sends what the domain's state calls for: `load`, `start` or, with a reason, `stop`. */
void order_next_step(struct domain_io *io, const char *why);
uint64_t next_order_id(void);
void order_send(struct domain_io *io, struct order *order, struct slice params);
void order_adopt(struct domain_io *io, struct order *order);
void order_cancel(struct order *order);
/* Tells the domain that nobody waits for the answer. */
void order_abandon(const struct order *order);
void orders_save(struct buffer *out, const struct domain_io *io, bool leaving);
void orders_resume(struct domain_io *io, const json_t *saved);

/* ---- checks.c ---- */

/* For a command at its launch; for a module once its `start` has returned. */
void checks_begin(struct domain_io *io);
void checks_end(struct domain_io *io);
void watch_notify_socket(struct domain_io *io);
/* What it has yet to show, or NULL. */
char *checks_explain(const struct domain_io *io);

/* ---- helpers.c ---- */

/* A short command of an app's: a health check, or `on_event`. */
struct helper;

/* `input` may be NULL. `failure` is NULL on success, and else ends with the command's output. */
struct helper *helper_run(struct launch *launch, const char *input, millis timeout,
                          void (*done)(void *context, const char *failure), void *context,
                          char **error);
/* Kills it; no callback follows. */
void helper_cancel(struct helper *helper);
