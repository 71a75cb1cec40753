#include "supervisor/process/staging.h"

#include <fcntl.h>
#include <unistd.h>

#include "fs/file.h"

enum {
    SLOTS = 4,        /* output twice, and a module's two sockets */
    SMALL_TABLE = 64, /* the kernel copies this many in any case */
};

static struct slot {
    int fd;
    int *borrower, original;
} slots[SLOTS];

static size_t slot_count, used;
static int idle_content;

void staging_init(int filler)
{
    idle_content = filler;
    while (slot_count < SLOTS && (slots[slot_count].fd = fcntl(filler, F_DUPFD_CLOEXEC, 0)) >= 0)
        slot_count++;
    grow_descriptor_table(filler);
}

void staging_begin(int *fds, size_t count)
{
    for (int *fd = fds; fd < fds + count && used < slot_count; fd++) {
        struct slot *slot = &slots[used];
        if (*fd < SMALL_TABLE || *fd < slot->fd || dup3(*fd, slot->fd, O_CLOEXEC) < 0)
            continue;
        *slot = (struct slot){slot->fd, fd, *fd};
        *fd = slot->fd;
        used++;
    }
}

void staging_end(void)
{
    while (used) {
        const struct slot *slot = &slots[--used];
        *slot->borrower = slot->original;
        dup3(idle_content, slot->fd, O_CLOEXEC);
    }
}
