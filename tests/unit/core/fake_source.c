/* The fake world's sources, and the snapshots of them. */
#include <errno.h>
#include <stdio.h>

#include "tests/unit/core/facts.h"

void touch_source(struct app_world *fake, bool whole)
{
    millis first = fake->changes.first_trigger ? fake->changes.first_trigger : world.now;
    fake->changes = (struct source_changes){first, world.now, whole, !whole};
    fake->unfinished = fake->holds > 0;
    app_source_touched(fake->app);
}

int write_source(struct app_world *fake, enum behaviour behaviour, bool whole)
{
    world.behaviours[fake->content = world.contents++] = behaviour;
    touch_source(fake, whole);
    return fake->content;
}

int deploy(struct app_world *fake, enum behaviour behaviour)
{
    return write_source(fake, behaviour, true);
}

void begin_hold(struct app_world *fake)
{
    fake->holds++;
    app_hold(fake->app);
}

void finish_hold(struct app_world *fake, bool succeeded)
{
    if (!--fake->holds && succeeded)
        fake->unfinished = false;
    app_end_hold(fake->app, succeeded, new_waiter());
}

void world_watch_source(struct app *app)
{
    app->world->changes = (struct source_changes){0};
}

struct source_changes world_source_changes(struct app *app)
{
    struct source_changes changes = app->world->changes;
    app->world->changes = (struct source_changes){0};
    return changes;
}

struct source_view world_source_view(struct app *app)
{
    return (struct source_view){.hold_file = app->world->hold_file};
}

bool world_source_has_writer(struct app *app)
{
    return app->world->writer;
}

uint64_t world_source_data_files(struct app *app, const char **file)
{
    *file = "app.pid";
    return app->world->data_files;
}

void world_source_covered(struct app *app)
{
    struct app_world *fake = app->world;
    PROMISE(app->deploy.in_progress.insist ||
                !(fake->holds || fake->unfinished || fake->hold_file || fake->writer),
            "a half-written source is deployed only if someone insists");
    fake->unfinished = false;
}

struct app_world *store_of(const struct generation *generation)
{
    return app_leader(generation->app, generation->release.settings)->world;
}

static void on_snapshot(const struct fact *fact)
{
    struct app *app = fact->subject;
    char name[SNAPSHOT_NAME_SIZE];
    snprintf(name, sizeof name, "%d", (int)fact->number);
    AUTO_FAILURE struct failure failure = {0};
    if (world.faults && !draw(12)) {
        failure_set(&failure, ENOSPC, "the disk is full");
        app_snapshot_failed(app, &failure);
    } else if (app->world->writer && !app->deploy.in_progress.insist) {
        app_snapshot_met_writer(app, "a file is being written");
    } else {
        app->world->stored[fact->number] = true;
        app_snapshot_taken(app, name);
    }
}

bool world_take_snapshot(struct app *app, bool force, bool patient, struct failure *failure)
{
    PROMISE(!force && patient == !app->deploy.in_progress.insist, "a request reaches the store");
    if (world.faults && !draw(40))
        return FAIL_BECAUSE(failure, 0, "there is no such user");
    later(draw(30), on_snapshot, app, (unsigned)app->world->content);
    return true;
}

static void on_checked(const struct fact *fact)
{
    struct app *app = fact->subject;
    const struct generation *asker = NULL;
    EACH_GENERATION (generation, app)
        if (generation->check == fact->number && generation->stage != STAGE_RETIRED)
            asker = generation;
    if (!asker) {
        app_check_passed(app, fact->number, "stale");
        return;
    }
    int content = content_of(asker->release.snapshot);
    PROMISE(store_of(asker)->stored[content], "a snapshot that may be run is not pruned");
    if (world.faults && !draw(25)) {
        app->world->good = app->world->good == content ? -1 : app->world->good;
        AUTO_FAILURE struct failure failure = {copy_string("it is damaged"), 0};
        app_check_failed(app, fact->number, true, &failure);
    } else {
        app_check_passed(app, fact->number, asker->release.snapshot);
    }
}

bool world_check(struct generation *generation, const struct check_request *request,
                 struct failure *failure)
{
    PROMISE(request->owner->world == store_of(generation), "a snapshot is checked where it lies");
    if (world.faults && !draw(40))
        return FAIL_BECAUSE(failure, 0, "there is no such user");
    later(draw(10), on_checked, generation->app, generation->check);
    return true;
}

void world_prune(struct app *app, const struct strings *needed)
{
    struct app_world *fake = app->world;
    bool kept[MOST_CONTENTS] = {false};
    EACH_STRING (name, needed)
        kept[content_of(name)] = true;
    for (int content = 0; content < world.contents; content++)
        fake->stored[content] &= kept[content];
    size_t most = app->settings->keep + 12;
    for (size_t i = 0; i < app->needed_by.count; i++) {
        const struct app *other = app->needed_by.apps[i];
        if (!other->settings->follows)
            continue;
        most += other->settings->keep + 12;
        PROMISE(other->world->good < 0 || fake->stored[other->world->good],
                "a follower's last good snapshot is never pruned");
    }
    PROMISE(fake->good < 0 || fake->stored[fake->good], "the last good snapshot is never pruned");
    PROMISE(needed->count <= most, "stored snapshots are bounded");
}
