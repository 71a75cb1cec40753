/* The app "web", whose source is the directory "app", and which deploys only on `reload`. */
#pragma once

#include "tests/support/harness.h"

enum privilege {
    AS_IT_IS,       /* all runs as whoever runs the tests */
    ORDINARY,       /* molt itself is an ordinary user's */
    ROOT_WITH_USER, /* only the app is */
};

/* Defines the test twice, once for each; its body gets `privilege`. */
#define TestForBothUsers(suite, name)                                                              \
    static void suite##_##name(enum privilege privilege);                                          \
    SystemTest(suite, name##_as_an_ordinary_user)                                                  \
    {                                                                                              \
        suite##_##name(ORDINARY);                                                                  \
    }                                                                                              \
    SystemTest(suite, name##_as_root_with_a_user)                                                  \
    {                                                                                              \
        skip_unless_root();                                                                        \
        suite##_##name(ROOT_WITH_USER);                                                            \
    }                                                                                              \
    static void suite##_##name(enum privilege privilege)

/* `keys` are the app's further settings. These start molt, and do not wait for the app. */
PRINTF(1, 2) void start_web(const char *keys, ...);
PRINTF(2, 3) void start_web_as(enum privilege privilege, const char *keys, ...);
PRINTF(1, 2) void configure_web(const char *keys, ...);

/* Version 1 of the test program as "app/server", running on a new address, which this returns. */
const char *start_server(const char *behaviour, const char *keys);
const char *start_server_as(enum privilege privilege, const char *behaviour, const char *keys);
/* Another version of it. */
struct outcome deploy(int version, const char *behaviour);
void must_deploy(int version, const char *behaviour);

void await_proven(void);
/* Until only that many domains are left. */
void await_domains(size_t count);
/* A connection on which "/" has been asked for. */
int ask(const char *address, bool keep_alive);
/* Of the test program that gave the page. */
pid_t page_pid(struct page page);
bool is_refused(const char *address);
