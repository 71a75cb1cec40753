#include <time.h>

#include "base/units.h"

micros monotonic_micros(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (micros)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

millis monotonic_now(void)
{
    return monotonic_micros() / 1000;
}

millis wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}
