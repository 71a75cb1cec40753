/* The end of a generation, and the clients that it may leave behind. */
#include "supervisor/core/rules.h"

enum {
    /* Between swaps. Clients that these could not answer are given up. */
    MOST_BACKLOG_GENERATIONS = 4,
};

void retire(struct generation **role, const char *why)
{
    struct generation *generation = take_pointer(role);
    if (!generation)
        return;
    struct app *app = generation->app;
    generation->stage = STAGE_RETIRED;
    replace_string(&generation->why, why);
    TAILQ_INSERT_TAIL(&app->retired, generation, link);
    EACH (domain, &generation->domains)
        domain_drain(domain);
    app->work.again = true;
}

size_t count_retired(const struct app *app)
{
    size_t count = 0;
    EACH (generation, &app->retired)
        count++;
    return count;
}

void advance_retired(struct app *app)
{
    size_t remaining = count_retired(app);
    EACH_SAFELY (generation, &app->retired) {
        bool crowded = remaining-- > MOST_DRAINING;
        EACH (domain, &generation->domains)
            if (domain->prepares ? !app->intent.wanted : crowded)
                domain_stop(domain, generation->why);
        if (!TAILQ_EMPTY(&generation->domains))
            continue;
        if (generation->served && generation->cause != CAUSE_BACKLOG)
            report(app, EVENT_RETIRED, generation, NULL, generation->why);
        TAILQ_REMOVE(&app->retired, generation, link);
        app->releases.needs_prune |= *generation->run_directory != '\0';
        app->work.again = true;
        world_free_generation(generation);
        generation_free(generation);
    }
}

/* A waiting connection cannot be moved to another socket. So where a generation has gone with
 * clients still in its queue, one more domain of the live release is run on those sockets. */
static void begin_backlog(struct app *app)
{
    const struct generation *live = app->live;
    if (live->release.settings->swap == SWAP_REPLACE ||
        app->ports.backlog_generations >= MOST_BACKLOG_GENERATIONS) {
        world_drop_backlog(app);
        return;
    }
    int slot = world_lend_backlog(app, live->release.settings);
    if (slot == NO_SOCKETS)
        return;
    struct generation *backlog = app->backlog = generation_new(app, &live->release, CAUSE_BACKLOG);
    backlog->number = live->number;
    backlog->stage = STAGE_STARTING;
    backlog->slot = slot;
    backlog->checked = backlog->served = true;
    set_snapshot_name(backlog->run_directory, live->run_directory);
    app->ports.backlog_generations++;
    report(app, EVENT_WARNING, live, NULL,
           "clients were waiting before it went live; one more domain is answering them");
}

void advance_backlog(struct app *app)
{
    const struct generation *live = app->live;
    if (!app->backlog && live && live->slot != NO_SOCKETS && !live->failed_probation &&
        !live_must_yield(app) && count_domains(live, DOMAIN_RUNNING) &&
        count_retired(app) <= MOST_DRAINING)
        begin_backlog(app);
    struct generation *backlog = app->backlog;
    if (!backlog)
        return;
    launch_missing(backlog);
    start_loaded(backlog);
    if (count_domains(backlog, DOMAIN_RUNNING))
        retire(&app->backlog, "its clients are answered");
}
