/* A row of the benchmark: it records samples, names its targets, and prints lines of a Markdown
 * table. Every figure is a cost, so less is better. */
#pragma once

#include "tests/bench/subjects/report.h"
#include "tests/support/harness.h"

#define Row(number)                                                                                \
    static void run_row_##number(void);                                                            \
    Test(row, number, .init = harness_open, .fini = harness_close, .timeout = 600)                 \
    {                                                                                              \
        row_number = number;                                                                       \
        run_row_##number();                                                                        \
    }                                                                                              \
    static void run_row_##number(void)

extern int row_number;

enum {
    MOST_SERIES = 8,
    MOST_SAMPLES = 128,
    MOST_TARGETS = 2,
};

struct series {
    const char *name;
    double samples[MOST_SAMPLES];
    size_t count;
};

struct target {
    const char *aim, *result;
    bool met;
};

/* One line of the table. */
struct measure {
    const char *work, *unit;
    struct series series[MOST_SERIES];
    struct target targets[MOST_TARGETS];
    size_t target_count;
    bool either_target; /* meeting one of them is enough */
};

/* The series named "molt" is the one that targets judge. */
void record(struct measure *measure, const char *name, double sample);
double median(struct measure *measure, const char *name);
/* The other's cost is at least `factor` times molt's. */
void aim_to_beat(struct measure *measure, const char *other, double factor);
/* molt's cost is at most `factor` times the other's. */
void aim_within(struct measure *measure, const char *other, double factor);
/* The same, with `extra` more allowed, in the measure's unit. */
void aim_within_plus(struct measure *measure, const char *other, double factor, double extra);
void aim_at_most(struct measure *measure, double cost);
void print_measure(struct measure *measure);

/* A count, as cut by --quick. */
size_t sized(size_t full, size_t quick);
/* Runs a command, which must succeed, with its output discarded. Returns the milliseconds. */
double time_command(const char *const *command);
