/* Stopping is the supervisor's job. This is for when none can be started to do it. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "fs/file.h"
#include "supervisor/keeper/keeper.h"

#define STEP ((millis)20)
#define STOP_TIME (10 * SECOND)
#define KILL_TIME (2 * SECOND)

static bool is_listed(const struct buffer *groups, pid_t group)
{
    for (size_t at = 0; at < groups->length; at += sizeof group)
        if (memcmp(groups->bytes + at, &group, sizeof group) == 0)
            return true;
    return false;
}

static bool list_children(pid_t thread, struct buffer *list)
{
    AUTO_FREE char *path = format("/proc/self/task/%d/children", thread);
    return read_file(AT_FDCWD, path, SIZE_MAX - 1, list);
}

/* A child in the keeper's own session is no app's: it dates from before `exec molt run`. */
static bool signal_children(int signal, struct buffer *signalled)
{
    AUTO_BUFFER struct buffer list = {0};
    if (!list_children(gettid(), &list) || !list_children(getpid(), &list))
        return false;
    bool any = false;
    char *at = list.bytes;
    for (pid_t child; (child = (pid_t)strtol(at, &at, 10)) > 0;) {
        pid_t group = getpgid(child);
        if (group <= 1 || getsid(child) == getsid(0))
            continue;
        any = true;
        if (!is_listed(signalled, group) && kill(-group, signal) == 0)
            buffer_add(signalled, &group, sizeof group);
    }
    return any;
}

static void end_with(int signal, millis patience)
{
    AUTO_BUFFER struct buffer signalled = {0};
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
