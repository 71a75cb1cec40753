/* Objects that this domain has given out by reference. The supervisor knows who holds each. */
#pragma once

#include "runner/calls.h"

/* False if the handle is not one of this domain's live ones. */
bool handle_find(struct slice handle, struct call_target *object);
/* These two are for the main thread, with no method under way. */
void handle_release(struct slice handle);
void handles_release_all(const struct module *owner);
