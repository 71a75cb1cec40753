#include "tests/bench/bench.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int row_number;

size_t sized(size_t full, size_t quick)
{
    return getenv("BENCH_QUICK") ? quick : full;
}

double time_command(const char *const *command)
{
    AUTO_STRINGS struct strings words = {0};
    for (const char *const *word = command; *word; word++)
        strings_add(&words, *word);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

    pid_t pid;
    int status = -1;
    double began = precise_ms();
    if (posix_spawnp(&pid, command[0], &actions, NULL, words.items, environ) == 0)
        waitpid(pid, &status, 0);
    double taken = precise_ms() - began;
    posix_spawn_file_actions_destroy(&actions);
    CHECK_SAYING(status == 0, "%s failed", command[0]);
    return taken;
}

static struct series *series_named(struct measure *measure, const char *name)
{
    struct series *series = measure->series;
    while (series->name && !same_string(series->name, name))
        CHECK(++series < measure->series + MOST_SERIES);
    series->name = name;
    return series;
}

/* Samples are kept in order. */
void record(struct measure *measure, const char *name, double sample)
{
    struct series *series = series_named(measure, name);
    CHECK(series->count < MOST_SAMPLES);
    size_t at = series->count++;
    for (; at > 0 && series->samples[at - 1] > sample; at--)
        series->samples[at] = series->samples[at - 1];
    series->samples[at] = sample;
}

double median(struct measure *measure, const char *name)
{
    const struct series *series = series_named(measure, name);
    CHECK_SAYING(series->count, "%s was not measured", name);
    return (series->samples[(series->count - 1) / 2] + series->samples[series->count / 2]) / 2;
}

/* About three significant digits. */
static const char *figure(double value)
{
    return text("%.*f", value >= 100 || value == floor(value) ? 0 : value >= 10 ? 1 : 2, value);
}

static void append(const char **cell, const char *line)
{
    *cell = *cell ? text("%s<br>%s", *cell, line) : line;
}

static void judge(struct measure *measure, const char *aim, const char *result, bool met)
{
    CHECK(measure->target_count < MOST_TARGETS);
    measure->targets[measure->target_count++] = (struct target){aim, result, met};
}

void aim_to_beat(struct measure *measure, const char *other, double factor)
{
    double ratio = median(measure, other) / median(measure, "molt");
    judge(measure, text("%g× better than %s", factor, other), text("%s× better", figure(ratio)),
          ratio >= factor);
}

void aim_within(struct measure *measure, const char *other, double factor)
{
    double ratio = median(measure, "molt") / median(measure, other);
    judge(measure, text("at most %g× %s", factor, other), text("%s× its cost", figure(ratio)),
          ratio <= factor);
}

void aim_within_plus(struct measure *measure, const char *other, double factor, double extra)
{
    double found = median(measure, "molt"), allowed = factor * median(measure, other) + extra;
    judge(measure, text("at most %g× %s, plus %g", factor, other, extra),
          text("%s for %s allowed", figure(found), figure(allowed)), found <= allowed);
}

void aim_at_most(struct measure *measure, double cost)
{
    double found = median(measure, "molt");
    judge(measure, cost > 0 ? text("at most %g", cost) : "0", figure(found), found <= cost);
}

static const char *summary(struct measure *measure, const struct series *series)
{
    const char *middle = figure(median(measure, series->name));
    size_t quarter = series->count / 4;
    double low = series->samples[quarter], high = series->samples[series->count - 1 - quarter];
    return low < high ? text("%s (%s–%s)", middle, figure(low), figure(high)) : middle;
}

/* The last two cells of its line. */
static const char *verdicts(const struct measure *measure)
{
    const char *aims = NULL, *results = NULL;
    bool excused = measure->either_target && (measure->targets[0].met || measure->targets[1].met);
    for (size_t i = 0; i < measure->target_count; i++) {
        const struct target *target = &measure->targets[i];
        const char *verdict = target->met ? ", met" : excused ? "" : ", **missed**";
        append(&aims, text("%s%s", i > 0 && measure->either_target ? "or " : "", target->aim));
        append(&results, text("%s%s", target->result, verdict));
    }
    return aims ? text("%s | %s", aims, results) : " | ";
}

void print_measure(struct measure *measure)
{
    const char *others = NULL;
    for (size_t i = 0; i < MOST_SERIES && measure->series[i].name; i++) {
        const struct series *series = &measure->series[i];
        if (!same_string(series->name, "molt"))
            append(&others, text("%s %s", series->name, summary(measure, series)));
    }
    printf("| %d | %s (%s) | %s | %s | %s |\n", row_number, measure->work, measure->unit,
           summary(measure, series_named(measure, "molt")), others ? others : "",
           verdicts(measure));
    fflush(stdout);
}
