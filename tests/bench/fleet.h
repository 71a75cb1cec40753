/* Some copies of one program under one supervisor, in a directory of their own. */
#pragma once

#include "tests/bench/bench.h"

struct fleet;

struct supervisor {
    const char *name;
    /* Writes its configuration, and returns the command that runs it. */
    const char *const *(*configure)(struct fleet *fleet);
    int stop_signal;
    const char *pid_file; /* if it daemonises */
    bool one_each;        /* the command runs once for each service */
};

extern const struct supervisor molt_supervisor, s6, runit, supervisord, pm2, server_starter, least;

struct fleet {
    const struct supervisor *supervisor;
    size_t size;
    const char *program;  /* by default bench-service; for molt, a ".so" is a module */
    const char *settings; /* more for each service, in the supervisor's own syntax */
    const char *const *env;

    const char *home;
    const char *const *command;
    int reports;
    pid_t root; /* the supervisor's first process */
    pid_t *services;
    double launched, running; /* when it was launched, and when the last service reported */
};

/* Makes the directory and the socket for reports. Set the members of the first group. */
struct fleet *open_fleet(struct fleet plan);
/* Opens it, and has the supervisor's configuration written. */
struct fleet *prepare_fleet(struct fleet plan);
/* Runs `command` in the fleet's directory and environment, and does not wait. */
struct job *start_in_fleet(const struct fleet *fleet, struct launch launch,
                           const char *const *command);
/* Runs it there, and waits for it to succeed. */
const char *run_in_fleet(const struct fleet *fleet, const char *const *command);
/* Runs the fleet's own command, and does not wait. */
void launch_fleet(struct fleet *fleet);
/* Waits for a report from each service. */
void await_fleet(struct fleet *fleet);
/* Prepares, launches and waits. */
struct fleet *start_fleet(struct fleet plan);
struct report await_report(const struct fleet *fleet);

/* The absolute path of a file of the fleet. */
const char *fleet_path(const struct fleet *fleet, const char *name);
/* Points the harness's verbs and calls at this molt. */
void talk_to(const struct fleet *fleet);

/* The sum of `gauge` over the supervisor's processes, with or without the services. */
double sum_over(const struct fleet *fleet, bool services, double (*gauge)(pid_t pid));
/* Proportional set size, in MiB. */
double memory_of(pid_t pid);
