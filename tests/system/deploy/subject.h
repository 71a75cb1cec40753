/* The app "app", whose source is "src", as each kind of app that can be deployed. */
#pragma once

#include "tests/support/harness.h"

enum kind {
    LONE_MODULE,
    MODULE,
    COMMAND,
};

extern enum kind kind;
/* The file in the source that is the app: "m.so" or "server". */
extern const char *entry;

#define KindTest(suite, name, suffix, chosen)                                                      \
    SystemTest(suite, name##_##suffix)                                                             \
    {                                                                                              \
        choose_kind(chosen);                                                                       \
        name();                                                                                    \
    }

/* A test that runs for a module in a directory, and again for a command. */
#define TreeTest(suite, name)                                                                      \
    static void name(void);                                                                        \
    KindTest(suite, name, for_a_module, MODULE)                                                    \
    KindTest(suite, name, for_a_command, COMMAND)                                                  \
    static void name(void)

/* The same, and for a lone module. */
#define AppTest(suite, name)                                                                       \
    static void name(void);                                                                        \
    KindTest(suite, name, for_a_lone_module, LONE_MODULE)                                          \
    TreeTest(suite, name)

void choose_kind(enum kind chosen);
/* The app's group in a config, with a short `settle` unless `settings` has one. */
const char *app_config(const char *settings);
/* Puts version 1 in the source unless there is one, and waits until the app serves. */
struct molt *start_app(const char *settings);

struct buffer version_bytes(int version, const char *behaviour);
/* Writes in place. */
void put_version(const char *directory, int version, const char *behaviour);
/* Copies it over the source's, and waits until it serves. */
void deploy_version(int version, const char *behaviour);
/* The version that answers, or -1. */
int served(void);
void await_version(int version);
struct load *load_app(void);

const char *live_snapshot(void);
/* Where the live generation runs. */
const char *live_place(void);
const char *app_directory(void);
size_t count_snapshots(void);
/* The reason for which the verb must fail. */
#define REFUSAL(...) refusal(VERB(__VA_ARGS__))
const char *refusal(struct outcome outcome);
void await_source_ahead(const char *words);

/* Long enough for a change to settle and be tried, were it going to be. */
#define A_WHILE ((millis)400)
