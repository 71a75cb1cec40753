#include "base/accounts.h"

#include <grp.h>
#include <pwd.h>

#include "base/memory.h"
#include "base/units.h"

enum {
    /* A group's entry lists all of its members. */
    ENTRY_ROOM = 1 << 20
};

bool parse_id(const char *text, unsigned *id)
{
    uint64_t number;
    bool good = parse_unsigned(text, 10, UINT32_MAX - 1, &number);
    *id = (unsigned)number;
    return good;
}

bool user_find(const char *user, uid_t *uid, char **error)
{
    AUTO_FREE char *room = reallocate(NULL, ENTRY_ROOM, 1);
    struct passwd entry, *found = NULL;
    getpwnam_r(user, &entry, room, ENTRY_ROOM, &found);
    if (found)
        *uid = found->pw_uid;
    return found || parse_id(user, uid) || FAIL(error, "there is no user \"%s\"", user);
}

bool group_find(const char *group, gid_t *gid, char **error)
{
    AUTO_FREE char *room = reallocate(NULL, ENTRY_ROOM, 1);
    struct group entry, *found = NULL;
    getgrnam_r(group, &entry, room, ENTRY_ROOM, &found);
    if (found)
        *gid = found->gr_gid;
    return found || parse_id(group, gid) || FAIL(error, "there is no group \"%s\"", group);
}
