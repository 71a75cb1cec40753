/* The list of apps, their timers, and the parts of world.h that concern a whole generation. */
#include "supervisor/wiring/apps.h"

#include <errno.h>
#include <search.h>
#include <string.h>
#include <sys/random.h>

#include "supervisor/logs/capture.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/state/data.h"
#include "supervisor/state/directory.h"
#include "supervisor/state/draft.h"
#include "supervisor/traffic/ports.h"
#include "supervisor/watch/watcher.h"
#include "supervisor/wiring/templates.h"

struct app_list apps = TAILQ_HEAD_INITIALIZER(apps);
static struct app_list changed = TAILQ_HEAD_INITIALIZER(changed);
static void *by_name;

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct app_io *find_app(const char *name)
{
    struct app_io *const *node = name ? tfind(&name, &by_name, compare_names) : NULL;
    return node ? *node : NULL;
}

ON_EVENT(on_timer, app)
{
    app_advance(app);
}

struct app_io *add_app(struct settings *settings)
{
    struct app_io *io = NEW(struct app_io);
    io->name = copy_string(settings->name);
    io->app = app_new(settings);
    io->app->world = io;
    io->timer = loop_timer(on_timer, io->app);
    io->front = NO_SLOT;
    AUTO_FREE char *logs = state_path("logs/apps");
    io->log = app_log_open(logs, io->name, &settings->log);
    TAILQ_INSERT_TAIL(&apps, io, link);
    if (!tsearch(io, &by_name, compare_names))
        abort();
    return io;
}

void free_app(struct app_io *io)
{
    tdelete(io, &by_name, compare_names);
    TAILQ_REMOVE(&apps, io, link);
    loop_forget(&io->timer);
    loop_forget(&io->progress);
    if (io->watcher)
        watcher_close(io->watcher);
    if (io->store)
        store_close(io->store);
    data_close(io->data);
    app_log_close(io->log);
    json_decref(io->owners);
    app_free(io->app);
    free((char *)io->name);
    free(io);
}

static void add_need(const struct app_io *io, const char *name)
{
    const struct app_io *other = find_app(name);
    if (other && !other->removed)
        app_needs(io->app, other->app);
}

/* An app that is being removed has no neighbours, so nothing points to it when it goes. */
void link_neighbours(void)
{
    EACH_APP (io)
        app_forget_neighbours(io->app);
    EACH_APP (io) {
        if (io->removed)
            continue;
        add_need(io, configured_settings(io)->follows);
        EACH_STRING (name, &configured_settings(io)->after)
            add_need(io, name);
    }
}

void mark_changed(struct app_io *io)
{
    if (!io->changed)
        TAILQ_INSERT_TAIL(&changed, io, changed_link);
    io->changed = true;
}

struct app_io *take_changed(void)
{
    struct app_io *io = TAILQ_FIRST(&changed);
    if (io) {
        TAILQ_REMOVE(&changed, io, changed_link);
        io->changed = false;
    }
    return io;
}

char *app_directory(const struct app_io *io)
{
    return state_path("apps/%s", io->name);
}

struct generation_io *generation_io(struct generation *generation)
{
    if (!generation->world)
        generation->world = NEW(struct generation_io);
    return generation->world;
}

millis world_now(void)
{
    return monotonic_now();
}

millis world_jitter(millis most)
{
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, GRND_INSECURE) < 0)
        return 0;
    return (millis)(random % (uint64_t)(most + 1));
}

/* Errors come as words from every part. The first line is molt's own. */
bool world_is_shortage(const char *why)
{
    static const int shortages[] = {ENOSPC, EDQUOT, EMFILE, ENFILE, ENOMEM, EAGAIN};
    AUTO_FREE char *own = copy_bytes(why, strcspn(why, "\n"));
    for (size_t i = 0; i < COUNT(shortages); i++)
        if (strstr(own, strerror(shortages[i])))
            return true;
    return false;
}

void world_wake_at(struct app *app, millis time)
{
    struct app_io *io = io_of(app);
    loop_set(io->timer, time == NEVER ? NEVER : time - monotonic_now());
    if (io->watcher)
        watcher_set_starting(io->watcher, app->candidate != NULL);
    forget_plan();
    review_held(io);
    mark_changed(io);
}

void world_promote(struct generation *generation)
{
    const struct settings *settings = generation->release.settings;
    publish_data(generation);
    switch_clients(generation);
    link_current(generation);
    tell_followers(generation->app);
    io_of(generation->app)->recycle_time = 0;
    if (settings->recycle.memory || settings->recycle.at.count)
        review_recycling();
}

void world_release(struct generation *generation)
{
    forget_plan();
    if (generation->slot != UNLENT)
        ports_give_back(io_of(generation->app)->ports, generation->slot);
    const struct app *app = generation->app;
    if (!generation->served && app->live && !app->candidate)
        return_data_directory(app->live);
    struct generation_io *io = generation_io(generation);
    draft_close(io->draft);
    free(io->loaded);
    sharing_free(io->sharing);
    free(io->shipped_data);
    free(io->version);
    free(io);
}
