/* The least that a service can be. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/subjects/report.h"

int main(void)
{
    send_report();
    /* s6 delays the restart of a service that never said that it was ready. */
    if (getenv("BENCH_TELL_S6") && (write(3, "\n", 1) != 1 || close(3) != 0))
        return 1;
    for (;;)
        pause();
}
