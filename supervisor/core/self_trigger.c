/* Tells an app that triggers its own deploys from a user who deploys often. The sign is that,
 * deploy after deploy and soon after each, the same few files change, and none of them is code. */
#include "supervisor/core/rules.h"

#define SOON (5 * SECOND)
#define FIRST_DELAY (5 * SECOND)

enum {
    WEIGHT_WHILE_STARTING = 4,
    TOLERATED_SCORE = 12,
    MOST_DOUBLINGS = 7,
};

/* A change while a candidate starts is likely to be the app's own. */
void advance_self_trigger(struct app *app)
{
    struct self_trigger *signs = &app->source.self_trigger;
    bool starting = app->candidate != NULL;
    if (signs->starting && !starting)
        note_changes(app);
    signs->while_starting |= signs->starting && app->source.pending;
    if (signs->starting != starting)
        signs->last_deploy = world_now();
    signs->starting = starting;
}

static uint64_t suspects(struct app *app, const char **file)
{
    return app->source.whole ? 0 : world_source_data_files(app, file);
}

static bool came_while_starting(const struct app *app)
{
    return app->source.self_trigger.while_starting || app->source.self_trigger.starting;
}

static unsigned score(const struct app *app, uint64_t files)
{
    const struct self_trigger *signs = &app->source.self_trigger;
    if (!files || !signs->last_deploy)
        return 0;
    unsigned before = files == signs->files ? signs->score : 0;
    if (came_while_starting(app))
        return before + WEIGHT_WHILE_STARTING;
    bool soon = app->source.first_change - signs->last_deploy <= SOON;
    return soon && !app->settings->dev ? before + 1 : 0;
}

static void warn_once(struct app *app, const char *file)
{
    if (same_string(app->source.self_trigger.blamed, file))
        return;
    replace_string(&app->source.self_trigger.blamed, file);
    AUTO_FREE char *message =
        format("the app seems to trigger its own deploys by writing %s, so they are slowed "
               "down; name that path in `persist` or `exclude`",
               file);
    report(app, EVENT_WARNING, NULL, NULL, message);
}

millis self_trigger_delay(struct app *app)
{
    const struct source_state *source = &app->source;
    const char *file = NULL;
    unsigned total = score(app, suspects(app, &file));
    if (total < TOLERATED_SCORE)
        return 0;
    /* One change after each start could still be a user's script, so that wait does not grow. */
    unsigned excess = total - TOLERATED_SCORE;
    bool keeps_changing = source->last_change - source->first_change > SECOND;
    unsigned doublings = came_while_starting(app) ? excess / WEIGHT_WHILE_STARTING
                         : keeps_changing         ? excess
                                                  : 0;
    millis delay = FIRST_DELAY << (doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS);
    millis left = source->first_change + delay - world_now();
    if (left > 0)
        warn_once(app, file);
    return left;
}

void score_deploy(struct app *app)
{
    struct self_trigger *signs = &app->source.self_trigger;
    const char *file;
    uint64_t files = suspects(app, &file);
    signs->score = score(app, files);
    signs->files = files;
    signs->last_deploy = world_now();
}
