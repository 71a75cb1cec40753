/* What the files of the fake world share: facts that are on their way to the core. */
#pragma once

#include <criterion/criterion.h>

#include "tests/unit/core/fake_world.h"

#define PROMISE(condition, promise) ((condition) ? (void)0 : broken_promise(promise))

struct fact {
    TAILQ_ENTRY(fact) link;
    millis time;
    void (*tell)(const struct fact *fact);
    void *subject;
    unsigned number;
};

void later(millis delay, void (*tell)(const struct fact *), void *subject, unsigned number);
void never_mind(const void *subject);
void broken_promise(const char *promise);
int content_of(const char *snapshot);
/* Whether a process of another generation of the app has been started and is not gone. */
bool others_at_work(const struct generation *generation);

static inline struct fake_app *fake_of(const struct app *app)
{
    return app->world;
}
