#include "supervisor/process/identity.h"

#include <grp.h>
#include <pwd.h>

enum {
    /* For a user with no account, and so no group: the kernel's "nogroup". */
    NO_GROUP = 65534,
    ENTRY_ROOM = 64 << 10,
};

static void find_groups(struct identity *identity)
{
    getgrouplist(identity->name, identity->gid, NULL, &identity->group_count);
    int room = identity->group_count;
    identity->groups = allocate((size_t)room, sizeof(gid_t));
    if (getgrouplist(identity->name, identity->gid, identity->groups, &identity->group_count) < 0)
        identity->group_count = room;
}

bool identity_find(struct identity *identity, const char *user, uid_t uid, const char *group,
                   char **error)
{
    *identity = (struct identity){.uid = geteuid(), .gid = getegid()};
    AUTO_FREE char *room = reallocate(NULL, ENTRY_ROOM, 1);
    struct passwd entry, *account = NULL;
    if (user)
        getpwnam_r(user, &entry, room, ENTRY_ROOM, &account);
    if (user && !account && !parse_id(user, &uid))
        return FAIL(error, "there is no user \"%s\"", user);
    if (user || uid != identity->uid) {
        if (!account)
            getpwuid_r(uid, &entry, room, ENTRY_ROOM, &account);
        identity->uid = account ? account->pw_uid : uid;
        if (geteuid() == 0)
            identity->gid = account ? account->pw_gid : NO_GROUP;
        identity->name = account ? copy_string(account->pw_name) : format("%u", uid);
        identity->home = copy_string(account ? account->pw_dir : "/");
    }
    if (group && !group_find(group, &identity->gid, error))
        return false;
    identity->differs = identity->uid != geteuid() || identity->gid != getegid();
    if (identity->differs && geteuid() != 0)
        return FAIL(error, "only root can run an app as another user or group");
    if (identity->differs && account)
        find_groups(identity);
    return true;
}

void identity_free(struct identity *identity)
{
    free(identity->groups);
    free(identity->name);
    free(identity->home);
    *identity = (struct identity){0};
}
