/* Measuring apps that have `recycle.memory`. */
#include "supervisor/process/tree.h"
#include "supervisor/world/exports.h"

static struct event *timer;

static void measure(const struct generation *live)
{
    struct domain *largest = NULL;
    uint64_t most = 0;
    EACH (domain, &live->domains) {
        uint64_t bytes =
            domain->state == DOMAIN_RUNNING ? tree_usage(domain->world->tree).memory : 0;
        if (bytes > most) {
            most = bytes;
            largest = domain;
        }
    }
    if (largest)
        domain_memory_measured(largest, most);
}

ON_EVENT(on_timer, unused)
{
    bool any = false;
    EACH_APP (app) {
        if (!app->live || !app->live->release.settings->recycle.memory)
            continue;
        if (!any)
            trees_find_orphans();
        any = true;
        measure(app->live);
    }
    loop_set(timer, any ? SECOND : NEVER);
}

void begin_measuring_memory(void)
{
    if (!timer)
        timer = loop_timer(on_timer, NULL);
    loop_set(timer, 0);
}
