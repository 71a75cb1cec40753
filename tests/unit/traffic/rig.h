/* One app's ports on a loop that the test turns, with the test as both the app and its clients. */
#pragma once

#include <criterion/criterion.h>

#include "supervisor/traffic/handover.h"
#include "supervisor/traffic/probe.h"
#include "tests/support/http.h"
#include "tests/support/sandbox.h"
#include "tests/support/waiting.h"

#define TrafficTest(suite, name) Test(suite, name, .init = rig_open, .fini = rig_close)

#define TURN_UNTIL(condition)                                                                      \
    for (millis since_ = monotonic_now(); !(condition); turn())                                    \
    cr_assert(monotonic_now() - since_ < PATIENCE, "never true: %s", #condition)

#define ASSERT_SAYS(message, part) assert_says(__LINE__, message, part)
void assert_says(int line, const char *message, const char *part);

extern struct ports *ports;
extern const struct ports_callbacks rig_callbacks;
extern unsigned clients_heard, shut_down_slots;

void rig_open(void);
void rig_close(void);
void turn(void);
json_t *saved_ports(void);
/* As a new supervisor would find them. The old ones are abandoned, as by a kill. */
void resume_ports(const json_t *saved);

/* `keys` is the inside of a JSON object, with ' for ". */
PRINTF(1, 2) struct settings *app(const char *keys, ...);
struct settings *inheriting(const char *address);

/* This user, with no `socket_group`. */
struct socket_owner own_user(void);
int lend(const struct settings *settings);
/* Lends a slot and makes it the front. */
int go_live(const struct settings *settings);
const char *lend_error(const struct settings *settings);
/* For the first address. */
int socket_of(int slot, const struct settings *settings);

/* A connected client. */
int client_of(const char *address);
/* Returns as soon as its first packet is out. */
int hopeful_client_of(const char *address);
bool has_waiting(int listener);
/* Waits for a connection. */
int accept_from(int listener);
/* Checks that a new client of `address` comes out of `listener`. */
void assert_reaches(const char *address, int listener);

struct verdict {
    bool given;
    const char *failure;
    int cause;
};
void note_verdict(void *verdict, const struct failure *failure);
