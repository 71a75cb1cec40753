/* A generation, and keeping the right number of domains in it. */
#include "supervisor/core/rules.h"

enum {
    NOT_DONE = '-',
    DONE = 'x',
};

struct generation *generation_new(struct app *app, const struct release *release, enum cause cause)
{
    struct generation *generation = NEW(struct generation);
    *generation = (struct generation){
        .app = app, .cause = cause, .slot = NO_SOCKETS, .proven_at = NEVER, .recycle_at = NEVER};
    TAILQ_INIT(&generation->domains);
    release_copy(&generation->release, release);
    set_snapshot_name(generation->run_directory, release->snapshot);
    return generation;
}

void generation_free(struct generation *generation)
{
    EACH_SAFELY (domain, &generation->domains)
        free(domain);
    release_clear(&generation->release);
    free(generation->done);
    free(generation->why);
    free(generation);
}

unsigned count_domains(const struct generation *generation, enum domain_state state)
{
    unsigned count = 0;
    EACH (domain, &generation->domains)
        count += domain->state == state;
    return count;
}

static unsigned count_active(const struct generation *generation)
{
    unsigned count = 0;
    EACH (domain, &generation->domains)
        count += domain->active;
    return count;
}

bool has_active_domain(const struct generation *generation)
{
    return count_active(generation) > 0;
}

bool others_active(const struct generation *generation)
{
    EACH_GENERATION (other, generation->app)
        if (other != generation && has_active_domain(other))
            return true;
    return false;
}

unsigned wanted_instances(const struct generation *generation)
{
    if (generation->cause == CAUSE_BACKLOG)
        return 1;
    return generation->release.settings->instances - generation->finished;
}

static size_t instance_numbers(const struct generation *generation)
{
    return generation->release.settings->instances + generation->release.settings->standby;
}

void finish_instance(const struct domain *domain, int status)
{
    struct generation *generation = domain->generation;
    size_t count = instance_numbers(generation);
    if (!generation->done)
        generation->done = memset(allocate(count + 1, 1), NOT_DONE, count);
    generation->done[domain->instance] = DONE;
    if (!generation->finished++ || status)
        generation->app->intent.exit_status = status;
}

static void check_failed(struct generation *generation, bool damaged, const struct failure *failure)
{
    struct app *app = generation->app;
    const char *why = failure->text;
    generation->check = 0;
    if (damaged)
        forget_damaged(app, generation->release.snapshot);
    if (generation == app->candidate) {
        reject_candidate(app, 1, failure);
        return;
    }
    replace_string(&app->backoff.last_error, why);
    report(app, EVENT_WARNING, generation, NULL, why);
    /* A check that could not be made is no reason to stop the instances that serve. */
    if (!damaged && count_domains(generation, DOMAIN_RUNNING)) {
        back_off(app, 1, why);
        return;
    }
    const char *reason = damaged ? "its snapshot is damaged" : "its snapshot cannot be checked";
    retire(&app->backlog, reason);
    retire(&app->live, reason);
    if (!app->candidate)
        start_failed(app, 1, why);
}

bool ensure_checked(struct generation *generation)
{
    if (generation->check || !world_knows_user(generation))
        return false;
    if (generation->checked || !*generation->release.snapshot)
        return true;
    generation->check = ++generation->app->work.checks;
    const struct check_request request = plan_check(generation);
    AUTO_FAILURE struct failure failure = {0};
    if (!world_check(generation, &request, &failure))
        check_failed(generation, false, &failure);
    return false;
}

/* NULL if it has been retired since. */
static struct generation *asker_of(const struct app *app, unsigned check)
{
    if (app->live && app->live->check == check)
        return app->live;
    return app->candidate && app->candidate->check == check ? app->candidate : NULL;
}

void app_check_passed(struct app *app, unsigned check, const char *run_directory)
{
    struct generation *generation = asker_of(app, check);
    if (generation) {
        generation->check = 0;
        generation->checked = true;
        set_snapshot_name(generation->run_directory, run_directory);
    }
    app_advance(app);
}

void app_check_failed(struct app *app, unsigned check, bool damaged, const struct failure *failure)
{
    struct generation *generation = asker_of(app, check);
    if (generation)
        check_failed(generation, damaged, failure);
    app_advance(app);
}

static bool launch(struct generation *generation, enum domain_state state, unsigned instance)
{
    struct domain *domain = domain_new(generation, state);
    domain->id = world_new_id();
    domain->instance = instance;
    AUTO_FAILURE struct failure failure = {0};
    if (world_launch(domain, &failure))
        return true;
    if (domain->prepares)
        failure_set(&failure, failure.cause, "prepare: %s", failure.text);
    domain_failed(domain, EVENT_CRASHED, 127, &failure);
    domain_free(domain);
    return false;
}

void launch_prepare(struct generation *generation)
{
    launch(generation, DOMAIN_PREPARING, 0);
}

static bool may_start(const struct generation *generation)
{
    return generation->stage != STAGE_RETIRED &&
           (generation->release.settings->swap == SWAP_OVERLAP || !others_active(generation));
}

/* A domain counts, and keeps its instance number, until the last of its processes is gone. */
void launch_missing(struct generation *generation)
{
    const struct settings *settings = generation->release.settings;
    unsigned wanted = wanted_instances(generation), present = 0;
    if (wanted && generation->cause != CAUSE_BACKLOG)
        wanted += settings->standby;
    EACH (domain, &generation->domains)
        present++;
    if (present >= wanted || !ensure_checked(generation) ||
        (!settings->module && !may_start(generation)))
        return;

    AUTO_FREE bool *taken = allocate(instance_numbers(generation), sizeof(bool));
    EACH (domain, &generation->domains)
        taken[domain->instance] = true;
    for (unsigned instance = 0; present < wanted; instance++) {
        if (taken[instance] || (generation->done && generation->done[instance] == DONE))
            continue;
        if (!world_has_time(generation->app) ||
            !launch(generation, settings->module ? DOMAIN_LOADING : DOMAIN_STARTING, instance))
            return;
        present++;
    }
}

void start_loaded(struct generation *generation)
{
    unsigned active = count_active(generation);
    if (active >= wanted_instances(generation) || !may_start(generation))
        return;
    EACH (domain, &generation->domains) {
        if (domain->state != DOMAIN_LOADED || active++ >= wanted_instances(generation))
            continue;
        domain_enter(domain, DOMAIN_STARTING);
        world_start(domain);
    }
}
