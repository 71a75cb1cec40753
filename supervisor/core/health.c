/* Whether a domain has failed: by its health checks, by its own account, or by ending. */
#include "supervisor/core/rules.h"

static void fail_unhealthy(struct domain *domain, const struct failure *what)
{
    AUTO_FAILURE struct failure failure = {copy_string(what->text), what->cause};
    world_explain(domain, false, &failure);
    domain_failed(domain, EVENT_UNHEALTHY, 1, &failure);
}

void domain_unhealthy(struct domain *domain, const struct failure *failure)
{
    fail_unhealthy(domain, failure);
    app_advance(app_of(domain));
}

static struct domain *first_running(const struct generation *generation)
{
    EACH (domain, &generation->domains)
        if (domain->state == DOMAIN_RUNNING)
            return domain;
    return NULL;
}

/* Instances share their sockets, so an HTTP check cannot be pinned on one of them. */
static bool shares_health(const struct domain *domain)
{
    return settings_of(domain)->health.http && domain->state == DOMAIN_RUNNING;
}

bool domain_needs_health_check(const struct domain *domain)
{
    return !shares_health(domain) || first_running(domain->generation) == domain;
}

void domain_health_checked(struct domain *domain, const struct failure *failure)
{
    domain->failed_checks = failure ? domain->failed_checks + 1 : 0;
    if (!failure || domain->failed_checks < settings_of(domain)->health.failures)
        return;
    AUTO_FAILURE struct failure verdict = {0};
    failure_set(&verdict, failure->cause, "its health check failed %u times in a row: %s",
                domain->failed_checks, failure->text);
    bool shared = shares_health(domain);
    fail_unhealthy(domain, &verdict);
    for (struct domain *other; shared && (other = first_running(domain->generation));)
        fail_unhealthy(other, &verdict);
    app_advance(app_of(domain));
}

static void judge_exit(struct domain *domain, int status, const char *how, bool left_children)
{
    AUTO_FAILURE struct failure failure = {0};
    failure_set(&failure, 0, "%s%s", domain->prepares ? "prepare " : "", how);
    if (status == 0 && left_children) {
        failure_set(&failure, 0,
                    "it daemonises: it exited with status 0 and left processes behind, which are "
                    "stopped; make it stay in the foreground");
        if (is_one_shot(settings_of(domain)))
            report(app_of(domain), EVENT_WARNING, NULL, NULL, failure.text);
        else
            status = 1;
    }
    world_explain(domain, false, &failure);
    domain_failed(domain, EVENT_CRASHED, status, &failure);
}

void domain_exited(struct domain *domain, int status, const char *how, bool left_children)
{
    if (domain->state == DOMAIN_PREPARING && status == 0)
        note_prepared(domain->generation);
    else if (domain->state < DOMAIN_DRAINING)
        judge_exit(domain, status, how, left_children);
    domain_stop(domain, "it has exited");
    app_advance(app_of(domain));
}
