/* What the kernel says about one process. One that has gone gives false, or 0. */
#include <sys/resource.h>
#include <time.h>

#include "supervisor/process/tree_table.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
    FIELD_PARENT = 4,
    FIELD_SESSION = 6,
    FIELD_FIRST_TIME = 14,
    FIELD_LAST_TIME = 17,
    FIELD_THREADS = 20,
    FIELD_PAGES = 24,
};

bool proc_facts(pid_t pid, struct process_facts *facts)
{
    AUTO_BUFFER struct buffer text = {0};
    char *at = proc_read(pid, "stat", &text) ? strrchr(text.bytes, ')') : NULL;
    if (!at)
        return false;
    *facts = (struct process_facts){.zombie = at[2] == 'Z'};
    at += strlen(") Z");
    uint64_t fields[FIELD_PAGES + 1] = {0};
    for (int field = FIELD_PARENT; field <= FIELD_PAGES; field++)
        fields[field] = strtoull(at, &at, 10);
    for (int field = FIELD_FIRST_TIME; field <= FIELD_LAST_TIME; field++)
        facts->cpu_ms += fields[field] * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
    facts->parent = (pid_t)fields[FIELD_PARENT];
    facts->session = (pid_t)fields[FIELD_SESSION];
    facts->threads = (unsigned)fields[FIELD_THREADS];
    facts->memory = fields[FIELD_PAGES] * (uint64_t)getpagesize();
    return true;
}

uint64_t proc_cpu_clock(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return 0;
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

/* prlimit needs no descriptor, and /proc no privilege over another user's process. */
uint64_t proc_mark(pid_t pid)
{
    struct rlimit locks;
    if (pid > 0 && prlimit(pid, RLIMIT_LOCKS, NULL, &locks) == 0)
        return locks.rlim_cur == RLIM_INFINITY ? 0 : locks.rlim_cur;
    return proc_number(pid, "limits", "\nMax file locks", 10);
}
