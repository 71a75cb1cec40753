/* Stopping is the supervisor's job. This is for when none can be started to do it. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "fs/procfs.h"
#include "supervisor/keeper/keeper.h"

#define STEP ((millis)20)
#define STOP_TIME (10 * SECOND)
#define KILL_TIME (2 * SECOND)

/* A child in the keeper's own session is no app's: it dates from before `exec molt run`. */
static bool signal_children(int signal, struct pids *signalled)
{
    AUTO_PIDS struct pids children = {0};
    proc_children(getpid(), 2, &children);
    bool any = false;
    for (size_t i = 0; i < children.count; i++) {
        pid_t child = children.items[i];
        pid_t group = getpgid(child);
        if (group <= 1 || getsid(child) == getsid(0))
            continue;
        any = true;
        if (!pids_contain(signalled, group) && kill(-group, signal) == 0)
            pids_add(signalled, group);
    }
    return any;
}

static void end_with(int signal, millis patience)
{
    AUTO_PIDS struct pids signalled = {0};
    for (; patience > 0 && signal_children(signal, &signalled); patience -= STEP) {
        usleep(STEP * 1000);
        while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
            continue;
    }
}

void end_apps(void)
{
    end_with(SIGTERM, STOP_TIME);
    end_with(SIGKILL, KILL_TIME);
}
