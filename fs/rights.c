#include "fs/rights.h"

#include <grp.h>
#include <pthread.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

#include "fs/file.h"

enum {
    RECORD_SIZE = 16 * 1024,
    NO_GROUP = 65534,
};

struct groups {
    gid_t *items;
    int count;
};

static struct buffer uid_map;

static void read_uid_map(void)
{
    read_file(AT_FDCWD, "/proc/self/uid_map", RECORD_SIZE, &uid_map);
}

bool is_ordinary_user(uid_t uid)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (uid == 0)
        return false;
    pthread_once(&once, read_uid_map);
    for (char *at = uid_map.bytes; at;) {
        unsigned long range[3]; /* its start here, its start outside, its length */
        for (size_t i = 0; i < COUNT(range); i++)
            range[i] = strtoul(at, &at, 10);
        if (!range[2] || (uid >= range[0] && uid - range[0] < range[2]))
            return range[2] || !uid_map.length;
    }
    return true;
}

/* glibc's setgroups would change every thread. */
static bool set_thread_groups(const struct groups *groups)
{
    return syscall(SYS_setgroups, groups->count, groups->items) == 0;
}

/* Returns the primary group. */
static gid_t find_groups(uid_t uid, struct groups *groups)
{
    char record[RECORD_SIZE];
    struct passwd account, *found = NULL;
    groups->count = 0;
    if (getpwuid_r(uid, &account, record, sizeof record, &found) != 0 || !found)
        return NO_GROUP;
    groups->count = NGROUPS_MAX;
    if (getgrouplist(account.pw_name, account.pw_gid, groups->items, &groups->count) < 0)
        groups->count = 0;
    return account.pw_gid;
}

bool user_may(uid_t uid, int directory, const char *name, int access)
{
    AUTO_FREE gid_t *room = reallocate(NULL, (size_t)2 * NGROUPS_MAX, sizeof(gid_t));
    struct groups own = {room, getgroups(NGROUPS_MAX, room)}, theirs = {room + NGROUPS_MAX, 0};
    gid_t gid = find_groups(uid, &theirs);
    if (own.count < 0 || !set_thread_groups(&theirs))
        return false;
    gid_t own_gid = (gid_t)setfsgid(gid);
    uid_t own_uid = (uid_t)setfsuid(uid);
    /* These calls report failure only by what the next one returns. */
    bool became = (uid_t)setfsuid(uid) == uid && (gid_t)setfsgid(gid) == gid;
    bool may = became && syscall(SYS_faccessat2, directory, name, access,
                                 AT_EACCESS | AT_SYMLINK_NOFOLLOW) == 0;
    setfsuid(own_uid);
    setfsgid(own_gid);
    if (!set_thread_groups(&own))
        abort();
    errno = EACCES;
    return may;
}

bool group_is_private(gid_t gid, uid_t uid)
{
    char user_record[RECORD_SIZE], group_record[RECORD_SIZE];
    struct passwd account, *user = NULL;
    struct group entry, *group = NULL;
    getpwuid_r(uid, &account, user_record, sizeof user_record, &user);
    getgrgid_r(gid, &entry, group_record, sizeof group_record, &group);
    if (!user || !group || !same_string(user->pw_name, group->gr_name))
        return false;
    for (char **member = group->gr_mem; *member; member++)
        if (!same_string(*member, user->pw_name))
            return false;
    return true;
}
