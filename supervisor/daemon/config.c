/* Reading the config, and what it says of molt itself. */
#include "supervisor/control/server.h"
#include "supervisor/daemon/daemon.h"
#include "supervisor/loop/work.h"
#include "supervisor/watch/files.h"
#include "supervisor/world/exports.h"

struct supervisor supervisor;

struct config_job {
    json_t *origin;
    struct config *config;
    char *error;
    void (*done)(void *context, struct config *config, const char *error);
    void *context;
};

static void load(void *context)
{
    struct config_job *job = context;
    job->config = config_load(job->origin, &job->error);
}

static void deliver(void *context)
{
    AUTO_FREE struct config_job *job = context;
    job->done(job->context, job->config, job->error);
    json_decref(job->origin);
    free(job->error);
}

/* A large config takes a while to read, and its users may be in a slow directory service. */
void read_config(json_t *origin,
                 void (*done)(void *context, struct config *config, const char *error),
                 void *context)
{
    static struct lane lane;
    struct config_job *job = NEW(struct config_job);
    *job = (struct config_job){.origin = json_incref(origin), .done = done, .context = context};
    work_submit(&lane, load, deliver, job);
}

void log_watch_warning(void *unused, const char *message)
{
    (void)unused;
    own_log(SEVERITY_WARNING, NULL, "%s", message);
}

static void on_config_changed(void)
{
    apply_config(NULL, "the config changed");
}

void configure_supervisor(struct config *config)
{
    static struct file_watch watch = {.changed = on_config_changed, .warn = log_watch_warning};
    while (config->app_count)
        settings_drop(config->apps[--config->app_count]);
    config_free(supervisor.config);
    supervisor.config = config;
    supervisor_changed = true;
    own_log_set_level(config->log_level);
    server_set_group(config->control_gid);
    file_watch_set(&watch, config->watch_config ? &config->files : NULL);
    const struct app *first = TAILQ_FIRST(&apps);
    lend_terminal(first && !TAILQ_NEXT(first, world->link) && first->settings->dev);
}
