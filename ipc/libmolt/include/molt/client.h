/* libmolt: talk to a supervisor, or host a private one.
 *
 *     molt_client *molt = molt_client_connect(NULL, NULL);
 *     char *answer;
 *     if (molt && molt_client_call(molt, "greeter", "echo", "7", &answer) == 0) ...
 *
 *     cc app.c $(pkg-config --cflags --libs libmolt)
 *
 * Threads: a client is for one thread at a time; separate clients are independent. The library
 * starts no thread and handles no signal.
 * Ownership: strings that you pass in are copied. A `const char *` that you get is borrowed; a
 * `char *` is yours to free(). Values are JSON text in UTF-8.
 * Errors: an `int` result is 0 or an enum molt_error, unless noted. `*answer` is then the JSON
 * result or the error's message; `*error` is the message or NULL. Either pointer may be NULL. */
#ifndef MOLT_CLIENT_H
#define MOLT_CLIENT_H

#include <molt/module.h> /* enum molt_error */

#ifdef __cplusplus
extern "C" {
#endif

typedef struct molt_client molt_client;

/* Opening. A failure is NULL. */

/* To a running supervisor. NULL means MOLT_STATE_DIR or, if that is unset, the system's. */
MOLT_PUBLIC molt_client *molt_client_connect(const char *state_directory, char **error);
/* To a new, private one with no apps, in a temporary state directory. It ends, and the directory
 * goes, when the client is closed or this process ends in any way. */
MOLT_PUBLIC molt_client *molt_client_host(char **error);
/* For a host, this waits until every domain has stopped. NULL is fine. Not from a callback. */
MOLT_PUBLIC void molt_client_close(molt_client *client);
/* For further clients, and for `molt --state-dir`. */
MOLT_PUBLIC const char *molt_client_state_directory(const molt_client *client);

/* Asking. Each waits for the outcome, and runs callbacks meanwhile. `params` may be NULL. */

MOLT_PUBLIC int molt_client_call(molt_client *client, const char *app, const char *method,
                                 const char *params, char **answer);
/* Any method of the control socket. */
MOLT_PUBLIC int molt_client_control(molt_client *client, const char *method, const char *params,
                                    char **answer);

/* Adds an app, and waits until it is ready; if it fails, nothing is left of it. `settings` is an
 * object with the keys of a config file. Relative paths start at the working directory. */
MOLT_PUBLIC int molt_client_create(molt_client *client, const char *app, const char *settings,
                                   char **error);
/* Stops an app that was created so, and forgets it. */
MOLT_PUBLIC int molt_client_unload(molt_client *client, const char *app, char **error);

/* Callbacks. They run inside this client's asking functions and molt_client_wait, and may
 * themselves ask. */

/* Answers a call from the app `caller`, or with NULL from another client. Returns 0 and leaves the
 * JSON result in `*answer`, or returns non-zero and leaves a message; from malloc(), or NULL. */
typedef int molt_service(void *context, const char *caller, const char *params, char **answer);
/* Makes `method` one of the app "host", for domains whose `may_call` names that. Only one client
 * of a supervisor can offer. A NULL service withdraws the method. */
MOLT_PUBLIC int molt_client_offer(molt_client *client, const char *method, molt_service *service,
                                  void *context, char **error);

/* Hears notifications, such as "event" after the method "events". */
typedef void molt_observer(void *context, const char *method, const char *params);
MOLT_PUBLIC void molt_client_observe(molt_client *client, molt_observer *observer, void *context);

/* Waits up to `wait_ms`, or with -1 without limit, for a message, and runs the callbacks for all
 * that have come. Returns how many there were, or MOLT_NOT_RUNNING if the connection has ended. */
MOLT_PUBLIC int molt_client_wait(molt_client *client, int wait_ms);
/* For an event loop of your own: when it is readable, call molt_client_wait with 0. */
MOLT_PUBLIC int molt_client_fd(const molt_client *client);

#ifdef __cplusplus
}
#endif

#endif
