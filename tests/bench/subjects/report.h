/* How a subject tells the benchmark that it runs: a datagram to the socket that the environment
 * names. The time is the subject's own, so the benchmark's delay in reading does not count. */
#pragma once

#include <sys/types.h>
#include <time.h>

#define REPORTS_VARIABLE "BENCH_REPORTS"

struct report {
    pid_t pid;
    double time;
};

/* Milliseconds on the monotonic clock. */
static inline double precise_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void send_report(void);
