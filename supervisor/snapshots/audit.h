/* A run directory, compared with its manifest. Content is read only where a size or a time gives
 * cause. */
#pragma once

#include "supervisor/snapshots/storage.h"

struct audit {
    char *run_directory; /* NULL until it was made */
    bool lost;           /* there is no such tree, or no whole manifest; nothing below is set */
    int fd;
    /* Each entry has the inode found, or 0, and is `changed` if it must not be linked from. */
    struct listing manifest;
    struct strings added, altered, missing; /* without __pycache__ and a clone's scratch paths */
    char *damaged_file;                     /* one of those that no app's own write would explain */
    bool has_data;                          /* some of them hold what an app may have written */
};

#define AUTO_AUDIT __attribute__((cleanup(audit_free)))

/* False if it could not be told. */
bool audit_tree(const struct storage *storage, const char *run_directory,
                struct copy_progress *progress, struct audit *audit, struct copy_error *error);
void audit_free(struct audit *audit);

bool audit_differs(const struct audit *audit);
/* Why the run directory must not run, or NULL; the caller frees it. Where an app has been running,
 * `in_use`, most changes are its own writes; elsewhere only additions can be. */
char *audit_damage(const struct audit *audit, bool in_use);
/* Whether the app may leave its run directory: not if it wrote there, unless `force`. Then
 * `*warning` says what stays behind. */
bool audit_allows_leaving(const struct storage *storage, const struct audit *current, bool force,
                          char **warning, struct copy_error *error);
