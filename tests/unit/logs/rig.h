/* An event loop, and an app named "web" that logs to the directory "apps" in the sandbox. */
#pragma once

#include <criterion/criterion.h>

#include "supervisor/logs/capture.h"
#include "tests/support/waiting.h"

#define LogsTest(suite, name) Test(suite, name, .init = rig_open, .fini = rig_close, .timeout = 150)
#define LOG "apps/web.log"
#define LARGE ((uint64_t)1 << 30)

struct feed {
    int fd;
    struct capture *capture;
};

void rig_open(void);
void rig_close(void);
/* Runs what is ready, and returns true, so that it can lead a condition. */
bool turn(void);
void finish_work(void);

struct app_log *open_web(struct log_settings settings);
struct feed open_feed(struct app_log *log, uint64_t domain);
/* These return once the capture has read all of it. */
void put_bytes(const struct feed *feed, const void *bytes, size_t length);
void put(const struct feed *feed, const char *content);
void close_feed(struct feed *feed);

/* The lines "first\n" to "last\n". */
const char *numbers(unsigned first, unsigned last);
