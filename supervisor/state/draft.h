/* A candidate's writes to domain data, which count only once it is live. They are a log of changes
 * in memory that the keeper holds, so a write costs the same however many came before. */
#pragma once

#include "base/json.h"

struct draft;

/* `inherited` is a draft_fd of the last supervisor's, or -1. NULL on failure, with errno. */
struct draft *draft_open(int inherited);
/* NULL is fine. */
void draft_close(struct draft *draft);
int draft_fd(const struct draft *draft);
/* All of them, as in data.h. Borrowed. */
json_t *draft_changes(const struct draft *draft);
bool draft_write(struct draft *draft, json_t *changes);
