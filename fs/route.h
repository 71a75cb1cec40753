/* Follows a path one name at a time, and notes who could have changed where it leads.
 *
 * Under root, the owner of a directory or a link on the way *controls* the rest of the route, and
 * each further step is taken only if every such user could take it too. So nobody's link leads
 * root anywhere that is closed to them. On failure these leave the cause in errno. */
#pragma once

#include <sys/stat.h>

#include "base/memory.h"

enum {
    MOST_CONTROLLERS = 4
};

struct route;

/* A name was looked up in `route`'s directory. `found` is NULL if nothing has that name. */
typedef void route_visitor(void *context, const struct route *route, const char *name,
                           const struct stat *found, bool last);

struct route {
    int fd;     /* the directory reached, as O_PATH */
    char *path; /* of that directory, without links */
    struct stat directory;
    char *leaf;       /* if the route ends in something else, its name in that directory */
    int leaf_fd;      /* and that, as O_PATH */
    char *missing;    /* if a name was not found: that one and the rest of the path */
    struct stat last; /* of where it ends */
    uid_t controllers[MOST_CONTROLLERS];
    size_t controller_count;
    bool unguarded;       /* for a visitor with a rule of its own: nobody counts as a controller */
    route_visitor *visit; /* may be NULL */
    void *context;
};

#define AUTO_ROUTE __attribute__((cleanup(route_free)))

/* All zeros, but for the last three members, is a route not yet begun. A relative path takes it
 * from the working directory, and leaves its `path` meaningless. */
bool route_follow(struct route *route, const char *path);
/* As route_follow, for a path that must end in a directory. */
bool route_enter(struct route *route, const char *path);
/* Follows `path` from where `from` is, which stays there. */
bool route_branch(struct route *route, const struct route *from, const char *path);
/* Opens the regular file in which the route ends, for reading. */
int route_open(const struct route *route);
/* Makes the first directory that was missing. */
bool route_extend(struct route *route, uid_t uid, gid_t gid);
/* Where the route ends, or would if nothing were missing. The caller frees it. */
NEVER_NULL char *route_end(const struct route *route);
void route_free(struct route *route);
