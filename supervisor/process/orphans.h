/* The processes that the keeper has adopted: the children of its first thread. */
#pragma once

#include "supervisor/process/proc.h"

enum orphan_listing {
    LISTING_WHOLE,
    LISTING_DISTURBED, /* by an exit, news of which is on its way */
    LISTING_FAILED,
};

void orphans_init(pid_t keeper);
enum orphan_listing orphans_list(struct pids *orphans);
