/* All that the core asks of the world. supervisor/wiring is the real one; the tests have one with
 * a fake clock. None of these calls back into the core: results come later, as facts. */
#pragma once

#include "supervisor/core/app.h"

struct app_event {
    enum event_kind kind;
    unsigned generation;  /* 0 if none */
    const char *snapshot; /* NULL if none */
    uint64_t domain;      /* 0 if none */
    const char *cause;    /* why the generation began: "deploy", "recycle"...; NULL if none */
    const char *message;
};

millis world_now(void);
/* From 0 to `most`. */
millis world_jitter(millis most);
/* Call app_advance at that time, in place of any time asked for before. The app may have changed.
 */
void world_wake_at(struct app *app, millis time);
void world_report(struct app *app, const struct app_event *event);
/* Whether a failure comes from a lack of disk, memory or the like, and so may pass by itself. */
bool world_is_shortage(const char *why);
/* `failure` is NULL on success. */
void world_answer(struct app *app, struct waiter *waiter, const char *failure);

/* Answered by app_snapshot_taken, _failed or _put_off. The wish is app->taking. */
void world_take_snapshot(struct app *app);
/* Answered by app_checked, with generation->check. */
void world_check(struct generation *generation);
void world_prune(struct app *app);

/* Whether a domain may be launched or stopped now. If not, app_advance follows in its turn. */
bool world_has_time(struct app *app);
/* Gives the domain its id and, unless it fails, its `world`. A command starts at once; a module
 * only loads. */
bool world_launch(struct domain *domain, char **error);
void world_start(struct domain *domain);
void world_stop(struct domain *domain, const char *why);
void world_kill(struct domain *domain);
/* `what`, with whatever else helps to explain it, such as the domain's last output. */
char *world_explain(struct domain *domain, const char *what);
/* It is live now: its clients, its data and the `current` link follow. */
void world_promote(struct generation *generation);
/* It is about to be freed. */
void world_release(struct generation *generation);

void world_deliver(struct call *call);
void world_refuse(struct call *call, const char *why);

/* Sets the generation's slot. The *front* is the slot where clients now arrive. */
bool world_lend(struct generation *generation, bool take_front, char **error);
/* A slot in which clients wait and that no generation has, or UNLENT. */
int world_lend_stranded(struct app *app, const struct settings *settings);
void world_drop_stranded(struct app *app);
/* While paused, new clients are kept out of every slot, and not refused. */
void world_pause(struct app *app, bool paused);
/* UNLENT asks about the front. */
bool world_clients_queued(struct app *app, int slot);
bool world_clients_connected(struct app *app, int slot);
/* Answered by app_client_came. Opens the ports if need be. */
bool world_await_client(struct app *app, char **error);
void world_close_ports(struct app *app);
