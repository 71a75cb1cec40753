/* Objects by reference: who holds which handle.
 *
 * A handle begins when its home answers a call with it, and is passed on by appearing in a call or
 * a result. Only a holder can call it or pass it on, so knowing one's text is not enough. */
#pragma once

#include "supervisor/calls/clients.h"

/* `to` comes to hold those in `value` that `from` may use. Either may be NULL. */
void handles_pass(const struct client *from, struct client *to, struct slice value);
/* The same for a method's result, which may also be a new handle. */
bool handles_answer(struct domain *from, struct client *to, struct slice result, char **error);
/* NULL, with the request answered, unless the client may call that handle. */
struct domain *handle_home(const struct client *client, struct slice value,
                           struct request *request);
/* Answers the request. */
void handle_drop(struct client *client, struct slice value, struct request *request);
void handles_drop_all(struct client *client);
void handles_end(struct domain *home);
/* After every app and client has been resumed. */
void handles_recount(void);
