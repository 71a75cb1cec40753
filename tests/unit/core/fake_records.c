/* One supervisor takes over from another, through the real records. */
#include "supervisor/core/record.h"
#include "tests/unit/core/facts.h"

enum {
    MOST_IN_TRANSIT = 256
};

/* What an upgrade hands over besides the app's record. */
struct transit {
    struct waiter *waiters[MOST_IN_TRANSIT];
    struct call *calls[MOST_IN_TRANSIT];
    uint64_t domains[MOST_IN_TRANSIT]; /* of the calls; 0 for one that waits */
    size_t waiter_count, call_count;
};

bool world_is_lasting(const struct domain *domain)
{
    return domain->world != NULL;
}

void world_save_domain(struct buffer *out, const struct domain *domain)
{
    add_number_member(out, "process", (int64_t)(uintptr_t)domain->world);
}

void world_resume_domain(struct domain *domain, const json_t *saved)
{
    domain->world = (struct domain_world *)(uintptr_t)integer_member(saved, "process");
    domain->world->domain = domain;
}

void world_save_generation(struct buffer *out, const struct generation *generation)
{
    add_number_member(out, "its_number", generation->number);
}

void world_resume_generation(struct generation *generation, const json_t *saved)
{
    PROMISE(integer_member(saved, "its_number") == generation->number, "the world gets its own");
}

static void take_calls(struct transit *transit, const struct calls *calls)
{
    EACH (call, calls) {
        transit->domains[transit->call_count] = call->domain ? call->domain->id : 0;
        transit->calls[transit->call_count++] = call;
    }
}

static void take_transit(struct transit *transit, const struct app *app)
{
    EACH (waiter, &app->waiters)
        transit->waiters[transit->waiter_count++] = waiter;
    EACH_GENERATION (generation, app)
        EACH (domain, &generation->domains)
            take_calls(transit, &domain->calls);
    take_calls(transit, &app->calls);
}

static void hand_over(const struct transit *transit, struct app *app, bool upgrade)
{
    for (size_t i = 0; i < transit->waiter_count; i++) {
        struct waiter *waiter = transit->waiters[i];
        if (upgrade)
            app_resume_waiter(app, waiter, waiter->wait);
        else
            waiter->answer(waiter, app, "the connection was lost");
    }
    for (size_t i = 0; i < transit->call_count; i++) {
        if (!upgrade)
            end_call(transit->calls[i]);
        else if (transit->domains[i])
            call_place(transit->calls[i], find_domain(app, transit->domains[i]));
        else
            app_call(app, transit->calls[i]);
    }
}

static void replace_app(struct app_world *fake)
{
    AUTO_TABLE struct settings_table table = {0};
    AUTO_BUFFER struct buffer text = {0};
    open_object(&text, NULL);
    app_save(&text, fake->app, &table);
    close_object(&text);
    enum app_state state = app_state(fake->app);
    cancel_facts(fake->app);
    app_free(fake->app);

    AUTO_JSON json_t *saved = json_loads(text.bytes, 0, NULL);
    fake->app = app_new(table.items[0]);
    fake->app->world = fake;
    PROMISE(saved && app_resume(fake->app, saved, &table), "a record can be read");
    PROMISE(app_state(fake->app) == state, "a new supervisor finds an app as it was");
    for (unsigned i = 0; i < fake->holds; i++)
        app_hold(fake->app);
}

void replace_supervisor(bool upgrade)
{
    static struct transit transits[FAKE_APPS];
    bool needs_first[FAKE_APPS];
    size_t count = 0;
    for (; count < FAKE_APPS && world.apps[count].app; count++) {
        transits[count].waiter_count = transits[count].call_count = 0;
        take_transit(&transits[count], world.apps[count].app);
        needs_first[count] = world.apps[count].app->needs.count;
        replace_app(&world.apps[count]);
    }
    for (size_t i = 0; i < count; i++)
        if (needs_first[i])
            app_needs(world.apps[i].app, world.apps[0].app);
    for (size_t i = 0; i < count; i++)
        hand_over(&transits[i], world.apps[i].app, upgrade);
    for (size_t i = 0; world.shutting_down && i < count; i++)
        app_leave(world.apps[i].app);
}
