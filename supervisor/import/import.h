/* Other supervisors' files as molt config. */
#pragma once

#include "base/json.h"

/* What has no counterpart, or means something else now: each "FILE:LINE: remark", once. */
struct notes {
    struct strings lines;
    json_t *seen;
};

void notes_add(struct notes *notes, const char *line);
PRINTF(4, 5) void note(struct notes *notes, const char *file, unsigned line, const char *text, ...);
void notes_free(struct notes *notes);

/* The config for a Procfile or a supervisord file at the absolute `path`; NULL if it is bad. */
char *import_file(const char *path, struct notes *notes, char **error);
