#include "tests/unit/state/rig.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "supervisor/loop/loop.h"
#include "supervisor/loop/work.h"

void rig_open(void)
{
    signal(SIGXFSZ, SIG_IGN);
    sandbox_open();
    loop_init();
    work_init();
}

void rig_close(void)
{
    limit_file_size(RLIM_INFINITY);
    finish_work();
    sandbox_close();
}

void finish_work(void)
{
    while (work_pending())
        event_base_loop(loop_base(), EVLOOP_ONCE);
}

void limit_file_size(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}

size_t size_of(int fd)
{
    struct stat status;
    cr_assert(fstat(fd, &status) == 0);
    return (size_t)status.st_size;
}

const char *long_value(size_t length, char letter)
{
    AUTO_FREE char *letters = allocate(length + 1, 1);
    memset(letters, letter, length);
    return text("\"%s\"", letters);
}
