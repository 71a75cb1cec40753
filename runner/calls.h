/* Calls that this domain has been given and has not finished with. */
#pragma once

#include "ipc/message.h"
#include "runner/domain.h"

struct module;

/* What a call goes to: an object by reference or, with only `methods` and `owner`, a module. */
struct call_target {
    void *value;
    const molt_method *methods;
    void (*release)(void *value);
    const struct module *owner;
};

/* Runs the one of its methods that is called `name`. False if there is none. The slices are not
 * used once the method has begun. */
bool call_run(const struct call_target *object, struct slice id, struct slice name,
              struct slice params);
/* Whose method the call went to; NULL if its ticket is spent. */
const struct module *call_owner(const molt_call *ticket);
/* Nobody waits for that call any more, which its answer will be told. */
void call_abandon(struct slice id);

/* Each writes one whole line to the supervisor, from any thread. */
void send_result(struct slice id, struct slice result);
void send_error(struct slice id, int code, const char *text);
