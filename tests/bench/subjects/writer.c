/* Prints BENCH_LINES lines of 100 bytes as fast as it can, then "the end", and waits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/subjects/report.h"

enum {
    LINE = 100,
    LINES_AT_ONCE = 500,
};

int main(void)
{
    static char block[LINES_AT_ONCE][LINE];
    for (size_t i = 0; i < LINES_AT_ONCE; i++) {
        memset(block[i], 'x', LINE);
        block[i][0] = '<';
        block[i][LINE - 2] = '>';
        block[i][LINE - 1] = '\n';
    }
    const char *lines = getenv("BENCH_LINES");
    setvbuf(stdout, NULL, _IONBF, 0);
    send_report();
    for (long left = lines ? strtol(lines, NULL, 10) : 0; left > 0; left -= LINES_AT_ONCE)
        fwrite(block, sizeof block, 1, stdout);
    fputs("the end\n", stdout);
    for (;;)
        pause();
}
