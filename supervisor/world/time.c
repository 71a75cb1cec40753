/* The clocks, each app's timer, and apps that take turns. */
#include <sys/random.h>
#include <time.h>

#include "supervisor/loop/stepper.h"
#include "supervisor/world/internal.h"

enum {
    DAY = 24 * 60 * 60,
};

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

void world_wake_at(struct app *app, millis time)
{
    loop_set(app->world->timer, time == NEVER ? NEVER : time - monotonic_now());
    review_held(app);
    mark_changed(app);
}

/* Launching or signalling a domain holds the loop for a moment, so many of them take turns. */
static struct app_list waiting = TAILQ_HEAD_INITIALIZER(waiting);
static bool owes_one; /* the app whose turn it is gets one, even if the time is up */

static bool give_turn(void *unused)
{
    (void)unused;
    struct app *app = TAILQ_FIRST(&waiting);
    if (!app)
        return false;
    TAILQ_REMOVE(&waiting, app, world->turn_link);
    app->world->awaits_turn = false;
    unpin_app(app);
    owes_one = true;
    app_advance(app);
    owes_one = false;
    return !TAILQ_EMPTY(&waiting);
}

bool world_has_time(struct app *app)
{
    static struct stepper turns = {.step = give_turn};
    if (app->intent.leaving || !loop_turn_is_spent() || owes_one) {
        owes_one = false;
        return true;
    }
    if (!app->world->awaits_turn) {
        app->world->awaits_turn = true;
        pin_app(app);
        TAILQ_INSERT_TAIL(&waiting, app, world->turn_link);
        stepper_schedule(&turns, 0);
    }
    return false;
}

int64_t world_wall_clock(void)
{
    return wall_clock();
}

/* When the clocks go back, a time of day comes twice. */
static bool is_repeat(time_t time, time_t earlier)
{
    struct tm a, b;
    localtime_r(&time, &a);
    localtime_r(&earlier, &b);
    return earlier && a.tm_year == b.tm_year && a.tm_yday == b.tm_yday && a.tm_hour == b.tm_hour &&
           a.tm_min == b.tm_min && a.tm_sec == b.tm_sec;
}

int64_t world_next_time(const struct strings *times, int64_t now, int64_t last)
{
    time_t next = now + 2 * DAY;
    EACH_STRING (text, times) {
        for (int days = 0; days < 2; days++) {
            struct tm local;
            localtime_r(&now, &local);
            strptime(text, "%T", &local);
            local.tm_mday += days;
            local.tm_isdst = -1;
            time_t time = mktime(&local);
            if (time > now && time < next && !is_repeat(time, last))
                next = time;
        }
    }
    return next;
}

struct label world_time_of_day(int64_t time)
{
    struct tm local;
    struct label label;
    strftime(label.text, sizeof label.text, "%T", localtime_r(&time, &local));
    return label;
}
