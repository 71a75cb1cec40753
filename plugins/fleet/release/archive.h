/* A tree as a tar file compressed with zstd: files, directories, and links that stay inside. */
#pragma once

#include "base/strings.h"

struct archive_rules {
    const struct strings *spared;      /* paths that are neither packed nor unpacked */
    const struct strings *allow_links; /* absolute paths, to or below which a link may lead */
};

/* `source` is where the snapshot was copied from; links into it become relative. The same tree
 * gives the same bytes. */
bool archive_pack(int snapshot, const char *source, struct archive_rules rules, int archive,
                  char **error);

/* Into an empty directory that nobody else can enter. The files are on disk when this returns.
 * Under root, they go to the owners of the directory `source`. */
bool archive_unpack(int archive, struct archive_rules rules, int directory, int source,
                    char **error);

/* The checks that both make. */
bool path_stays_inside(const char *path, char **error);
bool link_stays_inside(const char *path, const char *target, const struct strings *allow_links,
                       char **error);
