/* Configs and questions that these tests share. */
#pragma once

#include "tests/support/harness.h"

/* The keys of a command that is ready at once. */
#define QUICK "ready = \"1ms\"; "
#define IDLE "command = \"sleep 1000\"; " QUICK

/* A config of one app, called "a", with these further keys. */
#define ONE_APP(keys) "apps = ({ name = \"a\"; " keys " });"

/* Starts molt on that config, and waits until "a" runs. Gives its process id. */
#define RUN_APP(keys, ...) (start_molt(ONE_APP(keys), ##__VA_ARGS__), await_running("a"))

pid_t await_running(const char *app);
/* Waits until the app runs with another first domain than `old`. */
pid_t await_successor(const char *app, pid_t old);
/* Waits for a script to write a process id there. */
pid_t await_pid_file(const char *path);
/* The app's history as JSON text. */
const char *history_of(const char *app);
size_t count_lines(const char *path);
/* Where a link in /proc/PID leads, such as "cwd". */
const char *process_link(pid_t pid, const char *name);
