/* Warm templates, and the domains that are forked from them.
 *
 * Templates are only a cache, so they are not saved: a new supervisor ends them as strays, and
 * makes others. Whenever one cannot serve, the domain is replaced by one that does without. */
#pragma once

#include "supervisor/launch/environment.h"
#include "supervisor/process/tree.h"

typedef void fork_callback(struct domain *domain);

/* ---- sharing.c ---- */

/* Asks for the domain's process, which comes later, with `forked`, to the tree that the caller then
 * expects. False, with nothing changed, if the domain is to be launched by itself. */
bool share_template(struct domain *domain, const struct launch *launch, fork_callback *forked);
/* NULL is fine. */
void sharing_free(struct sharing *sharing);

/* ---- templates.c ---- */

/* Retains the template that has this key, starting it from `launch` if there is none. */
struct warm_template *template_retain(const char *key, struct launch *launch,
                                      struct failure *failure);
void template_drop(struct warm_template *warm);
/* As share_template. `libraries` are the app's own. */
bool template_fork(struct warm_template *warm, struct domain *domain, const struct launch *launch,
                   const struct strings *libraries, fork_callback *forked);
/* The domain's fork, if one is still to come, is not wanted. */
void fork_cancel(struct domain *domain);
