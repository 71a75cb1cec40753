/* The end of a generation, and the clients that it may leave behind. */
#include "supervisor/core/rules.h"

enum {
    /* Between swaps. Clients that these could not answer are given up. */
    MOST_RELIEFS = 4,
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
        domain_dismiss(domain);
    app->again = true;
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
            if (domain->prepares ? !app->wanted : crowded)
                domain_stop(domain, generation->why);
        if (!TAILQ_EMPTY(&generation->domains))
            continue;
        if (generation->served && generation->cause != CAUSE_RELIEF)
            report(app, EVENT_RETIRED, generation, NULL, generation->why);
        TAILQ_REMOVE(&app->retired, generation, link);
        app->untidy |= *generation->place != '\0';
        app->again = true;
        generation_free(generation);
    }
}

/* A waiting connection cannot be moved to another socket. So where a generation has gone with
 * clients still in its queue, one more domain of the live release is run on those sockets. */
static void begin_relief(struct app *app)
{
    const struct generation *live = app->live;
    if (live->release.settings->swap == SWAP_REPLACE || app->reliefs >= MOST_RELIEFS) {
        world_drop_stranded(app);
        return;
    }
    int slot = world_lend_stranded(app, live->release.settings);
    if (slot == UNLENT)
        return;
    struct generation *relief = app->relief = generation_new(app, &live->release, CAUSE_RELIEF);
    relief->number = live->number;
    relief->stage = STAGE_STARTING;
    relief->slot = slot;
    relief->checked = relief->served = true;
    set_snapshot_name(relief->place, live->place);
    app->reliefs++;
    report(app, EVENT_WARNING, live, NULL,
           "clients were waiting before it went live; one more domain is answering them");
}

void advance_relief(struct app *app)
{
    const struct generation *live = app->live;
    if (!app->relief && live && live->slot != UNLENT && !live->condemned && !live_must_yield(app) &&
        count_domains(live, DOMAIN_RUNNING) && count_retired(app) <= MOST_DRAINING)
        begin_relief(app);
    struct generation *relief = app->relief;
    if (!relief)
        return;
    launch_missing(relief);
    start_loaded(relief);
    if (count_domains(relief, DOMAIN_RUNNING))
        retire(&app->relief, "its clients are answered");
}
