/* Calls that this domain has been given and has not finished with. */
#pragma once

#include "ipc/message.h"
#include "runner/domain.h"

/* Runs the one of `methods` that is called `name`. False if there is none. The slices are not
 * used once the method has begun. */
bool call_run(const molt_method *methods, void *object, struct slice id, struct slice name,
              struct slice params);
/* Nobody waits for that call any more, which its answer will be told. */
void call_abandon(struct slice id);

/* Each writes one whole line to the supervisor, from any thread. */
void send_result(struct slice id, struct slice result);
void send_error(struct slice id, int code, const char *text);
