/* Warm templates, and the domains that are forked from them.
 *
 * Templates are only a cache, so they are not saved: a new supervisor ends them as strays, and
 * makes others. Whenever one cannot serve, the domain is replaced by one that does without. */
#pragma once

#include "supervisor/wiring/domains.h"

/* ---- sharing.c ---- */

/* Sets the domain's tree, whose process comes later. False,
 * with nothing changed, if the domain is to be launched by itself. */
bool share_template(struct domain_io *io, const struct launch *launch,
                    const struct tree_callbacks *callbacks);
/* Holds the template that a starting app is likely to need, so that it warms up while the snapshot
 * is taken; or gives NULL. */
struct warm_template *foresee_template(struct app_io *io);
/* NULL is fine. */
void sharing_free(struct sharing *sharing);

/* ---- templates.c ---- */

/* Holds the template that has this key, starting it from `launch` if there is none. */
struct warm_template *template_hold(const char *key, struct launch *launch, char **error);
void template_drop(struct warm_template *warm);
/* 0 if it has ended. */
pid_t template_pid(const struct warm_template *warm);
/* As share_template. `libraries` are the app's own. */
bool template_fork(struct warm_template *warm, struct domain_io *io, const struct launch *launch,
                   const struct strings *libraries, const struct tree_callbacks *callbacks);
/* The domain's fork, if one is still to come, is not wanted. */
void fork_cancel(struct domain_io *io);
