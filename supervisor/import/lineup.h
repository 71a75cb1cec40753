/* The processes of a supervisord file, and what is settled among them: names and order. */
#pragma once

#include "supervisor/import/scope.h"

struct process {
    json_t *app;
    char *name, *group;
    const struct section *section;
    long group_priority, priority;
    size_t position; /* as written */
};

struct lineup {
    struct process *processes;
    size_t count;
};

/* Takes what `process` holds over. */
void lineup_add(struct lineup *lineup, struct process process);
/* Adds `apps` to the config, each named, in order of priority. */
void lineup_finish(struct lineup *lineup, const struct scope *top, json_t *config);
void lineup_free(struct lineup *lineup);
