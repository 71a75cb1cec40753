/* Durations and sizes as people write them: "250ms", "1h30m", "50MB". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A duration, or a moment on the monotonic clock, in milliseconds. */
typedef int64_t millis;

#define SECOND ((millis)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define NEVER INT64_MAX

typedef int64_t micros;

millis monotonic_now(void);
micros monotonic_micros(void);
/* Since 1970. It may jump. */
millis wall_clock(void);

/* Small enough to return by value, so that it can stand in a printf argument. */
struct label {
    char text[32];
};

/* Digits only, and no more than `most`. */
bool parse_unsigned(const char *text, int base, uint64_t most, uint64_t *number);
bool parse_duration(const char *text, millis *duration);
/* kB, MB and GB count in 1024s, as do KiB, MiB and GiB. */
bool parse_size(const char *text, uint64_t *bytes);
/* The two largest units: "1h30m", "2s", "1s500ms". */
struct label duration_label(millis duration);
struct label size_label(uint64_t bytes);
