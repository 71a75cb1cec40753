#include "supervisor/process/orphans.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static pid_t adopter;
static int children = -1;

/* Held open, as it is read at every exit, and is nearly always empty. */
void orphans_init(pid_t keeper)
{
    AUTO_FREE char *path = format("/proc/%d/task/%d/children", keeper, keeper);
    adopter = keeper;
    children = open(path, O_RDONLY | O_CLOEXEC);
}

/* The kernel's list can skip a child if an earlier one is reaped while it is read. */
enum orphan_listing orphans_list(struct pids *orphans)
{
    if (pread(children, &(char){0}, 1, 0) == 0)
        return LISTING_WHOLE;
    AUTO_PIDS struct pids before = {0};
    if (!proc_children(adopter, 1, &before) || !proc_children(adopter, 1, orphans))
        return LISTING_FAILED;
    bool kept =
        before.count <= orphans->count &&
        (!before.count || !memcmp(before.items, orphans->items, before.count * sizeof(pid_t)));
    return kept ? LISTING_WHOLE : LISTING_DISTURBED;
}
