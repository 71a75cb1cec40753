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

struct domain_world {
    struct domain *domain;
    enum behaviour behaviour;
    bool started, stopped, exited;
};

void later(millis delay, void (*tell)(const struct fact *), void *subject, unsigned number);
void cancel_facts(const void *subject);
void broken_promise(const char *promise);
int content_of(const char *snapshot);
/* Whether a process of another generation of the app has been started and is not gone. */
bool others_at_work(const struct generation *generation);

void end_call(struct call *call);

/* The app that holds the generation's snapshot. */
struct app_world *store_of(const struct generation *generation);
