#include "tests/unit/core/facts.h"

static TAILQ_HEAD(, fact) facts = TAILQ_HEAD_INITIALIZER(facts);

void later(millis delay, void (*tell)(const struct fact *), void *subject, unsigned number)
{
    struct fact *fact = NEW(struct fact);
    *fact = (struct fact){
        .time = world.now + delay, .tell = tell, .subject = subject, .number = number};
    TAILQ_INSERT_TAIL(&facts, fact, link);
}

void cancel_facts(const void *subject)
{
    EACH_SAFELY (fact, &facts) {
        if (fact->subject == subject) {
            TAILQ_REMOVE(&facts, fact, link);
            free(fact);
        }
    }
}

/* Does the earliest thing that is due by `end`. */
static bool step(millis end)
{
    struct fact *first = NULL;
    EACH (fact, &facts)
        if (!first || fact->time < first->time)
            first = fact;
    struct app_world *sleeper = NULL;
    millis time = first ? first->time : NEVER;
    for (size_t i = 0; i < FAKE_APPS && world.apps[i].app; i++)
        if (world.apps[i].wake_at < time)
            time = (sleeper = &world.apps[i])->wake_at;
    if (time > end)
        return false;
    world.now = time > world.now ? time : world.now;
    if (sleeper) {
        app_advance(sleeper->app);
    } else if (first) {
        TAILQ_REMOVE(&facts, first, link);
        first->tell(first);
        free(first);
    }
    return true;
}

void pass_time(millis duration)
{
    millis end = world.now + duration, before = world.now;
    for (unsigned standing = 0; step(end); before = world.now)
        PROMISE((standing = world.now == before ? standing + 1 : 0) < 1000, "the core never spins");
    world.now = end;
}
