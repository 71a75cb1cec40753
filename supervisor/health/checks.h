/* Finding out whether a domain works. Readiness is a row of steps, each tried until it passes; the
 * last one, health, is then repeated for as long as the domain runs. The verdict is the core's. */
#pragma once

#include "supervisor/launch/environment.h"

/* For a command at its launch; for a module once its `start` has returned. */
void checks_begin(struct domain *domain);
void checks_end(struct domain *domain);
/* Goes on with the failure's text: what a starting domain has yet to show. */
void checks_explain(const struct domain *domain, struct failure *failure);
/* It has sent READY=1 or WATCHDOG=1. */
void checks_heard(struct domain *domain, bool ready, bool alive);

/* In notifications.c: the socket on which it says so, if its settings ask for one. */
bool notifications_open(struct domain *domain, struct launch *launch, struct failure *failure);
void notifications_close(struct domain *domain);
void notifications_save(struct buffer *out, const struct domain *domain);
void notifications_resume(struct domain *domain, const json_t *saved);
