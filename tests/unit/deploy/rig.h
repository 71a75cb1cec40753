/* A store and a watcher on the event loop, for the source "src" in the sandbox. */
#pragma once

#include "supervisor/snapshots/store.h"
#include "supervisor/source/selection.h"
#include "supervisor/watch/watcher.h"
#include "tests/support/fixtures.h"
#include "tests/support/jobs.h"
#include "tests/support/waiting.h"

#define RigTest(suite, name) Test(suite, name, .init = rig_open, .fini = rig_close, .timeout = 150)

/* Runs the loop until the condition holds. */
#define SPIN_UNTIL(condition)                                                                      \
    for (millis since_ = monotonic_now(); !(condition); spin(1))                                   \
    cr_assert(monotonic_now() - since_ < PATIENCE, "never true: %s", #condition)

#define EXPECT_WORDS(whole, part) cr_assert(contains(whole, part), "no \"%s\" in: %s", part, whole)

extern struct store *store;
/* Tests change it as they go. Its settings are for a command whose source is "src". */
extern struct store_request request;

void rig_open(void);
void rig_close(void);
void spin(millis duration);
void make_lone(const char *module);

struct store_result take(void);
struct store_result check(const char *snapshot, unsigned generation);
/* Takes a snapshot, which must succeed, and makes it the current one. */
const char *deploy(void);
/* NULL keeps nothing. */
void prune_but(const char *const *keep);
/* The path of a file in a place. */
const char *in_tree(const char *place, const char *path);
struct stat status_at(const char *path);
const char *link_target(const char *path);
/* Writes in place as root could, whoever the test runs as. */
void tamper(const char *place, const char *path, const char *content);
