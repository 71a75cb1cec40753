/* The least that a supervisor can do.
 *
 *     bench-floor COUNT PROGRAM    keeps that many running, and ends them on SIGTERM
 *     bench-floor COUNT            replaces each that dies by waking a process that waits on a pipe
 */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/subjects/report.h"

static int wake[2];

/* The children share this process's group. */
static void stop_all(int number)
{
    signal(number, SIG_IGN);
    kill(0, number);
    while (wait(NULL) > 0)
        continue;
    _exit(0);
}

static void fork_standby(void)
{
    char byte;
    if (fork() != 0)
        return;
    if (read(wake[0], &byte, 1) == 1)
        send_report();
    for (;;)
        pause();
}

static void start_one(char **command)
{
    pid_t pid;
    if (*command ? posix_spawn(&pid, *command, NULL, NULL, command, environ) != 0
                 : write(wake[1], "", 1) != 1)
        exit(1);
}

int main(int argc, char **argv)
{
    if (argc < 2 || pipe2(wake, O_CLOEXEC) < 0 || (getpgrp() != getpid() && setpgid(0, 0) < 0))
        return 2;
    long count = strtol(argv[1], NULL, 10);
    for (long i = 0; argc == 2 && i < 2 * count; i++)
        fork_standby();
    signal(SIGTERM, stop_all);
    for (long i = 0; i < count; i++)
        start_one(argv + 2);
    while (wait(NULL) > 0)
        start_one(argv + 2);
    return 1;
}
