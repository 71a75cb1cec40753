#include "base/timestamp.h"

#include <stdio.h>

struct label timestamp_of(struct timespec time)
{
    struct tm parts = {0};
    gmtime_r(&time.tv_sec, &parts);
    struct label label;
    size_t length = strftime(label.text, sizeof label.text, "%FT%T", &parts);
    snprintf(label.text + length, sizeof label.text - length, ".%03ldZ", time.tv_nsec / 1000000);
    return label;
}

struct label timestamp_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return timestamp_of(now);
}

bool starts_with_timestamp(const char *bytes, size_t length)
{
    static const char shape[] = "0000-00-00T00:00:00.000Z";
    if (length < TIMESTAMP_LENGTH)
        return false;
    for (size_t at = 0; at < TIMESTAMP_LENGTH; at++)
        if (shape[at] == '0' ? bytes[at] < '0' || bytes[at] > '9' : bytes[at] != shape[at])
            return false;
    return true;
}
