#include "supervisor/state/directory.h"

#include <sys/acl.h>
#include <xxhash.h>

#include "fs/file.h"

enum {
    /* Ids are reserved on disk so many at a time; a supervisor's unused ones are skipped. */
    ID_BLOCK = 100
};

static char *root;
static uint64_t last_id, reserved, block = ID_BLOCK;

char *state_path(const char *relative, ...)
{
    AUTO_FREE char *rest = FORMAT_REST(relative);
    return *rest ? format("%s/%s", root, rest) : format("%s", root);
}

static uint64_t read_number(const char *directory, const char *name)
{
    AUTO_FREE char *path = format("%s/%s", directory, name);
    AUTO_BUFFER struct buffer text = {0};
    return read_file(AT_FDCWD, path, 64, &text) ? strtoull(text.bytes, NULL, 10) : 0;
}

bool state_check_format(const char *directory, char **error)
{
    uint64_t found = read_number(directory, "format");
    return found <= STATE_FORMAT ||
           FAIL(error, "%s has format %ju, from a newer molt; this one (%s) reads format %d",
                directory, (uintmax_t)found, MOLT_VERSION, STATE_FORMAT);
}

/* In place and at a fixed width, so that it works on a full disk too. */
static bool write_number(const char *name, uint64_t number, int width)
{
    AUTO_FREE char *path = state_path("%s", name);
    AUTO_FREE char *text = format("%0*ju\n", width, (uintmax_t)number);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    return fd >= 0 && write_all(fd, text, strlen(text));
}

static bool reserve_ids(void)
{
    reserved = last_id + block;
    block *= 2;
    return write_number("last-id", reserved, 20);
}

bool state_open(const char *directory, bool resuming, char **error)
{
    root = copy_string(directory);
    if (!state_check_format(root, error))
        return false;
    last_id = reserved = read_number(root, "last-id");
    AUTO_FREE char *apps = state_path("apps");
    AUTO_FREE char *data = state_path("data");
    return (write_number("format", STATE_FORMAT, 1) && reserve_ids() &&
            make_directories(apps, 0711) && make_directories(data, 0711)) ||
           resuming || FAIL(error, "cannot write in %s: %m", root);
}

uint64_t state_identity(void)
{
    struct stat status = {0};
    stat(root, &status);
    return XXH3_64bits_withSeed(root, strlen(root), status.st_ino ^ status.st_dev << 32);
}

uint64_t state_next_id(void)
{
    if (last_id >= reserved)
        reserve_ids();
    return ++last_id;
}

void state_skip_id(uint64_t id)
{
    if (id > last_id)
        last_id = id;
}

bool state_make_app_directory(const char *path, bool open_to_all)
{
    struct stat status;
    if (!make_directories(path, 0700) || stat(path, &status) < 0)
        return false;
    mode_t mode = (status.st_mode & 0770) | (open_to_all ? 011 : 0);
    return mode == (status.st_mode & 0777) || chmod(path, mode) == 0;
}

/* Appends, as text, the users whom the directory admits. Returns whether `uid` is among them. */
static bool list_admitted(const char *path, uid_t uid, struct buffer *text)
{
    acl_t list = acl_get_file(path, ACL_TYPE_ACCESS);
    if (!list)
        return false;
    bool found = false;
    acl_entry_t entry;
    acl_tag_t tag;
    for (int at = ACL_FIRST_ENTRY; acl_get_entry(list, at, &entry) == 1; at = ACL_NEXT_ENTRY) {
        uid_t *user =
            acl_get_tag_type(entry, &tag) == 0 && tag == ACL_USER ? acl_get_qualifier(entry) : NULL;
        if (!user)
            continue;
        found |= *user == uid;
        buffer_format(text, "u:%u:--x,", *user);
        acl_free(user);
    }
    acl_free(list);
    return found;
}

/* Also while all may enter, which can end under a running app. On a file system with no access
 * lists, the user's group is the nearest thing. */
bool state_admit(const char *path, uid_t uid, gid_t gid)
{
    AUTO_BUFFER struct buffer text = {0};
    if (uid == geteuid() || list_admitted(path, uid, &text))
        return true;
    struct stat status;
    bool open_to_all = stat(path, &status) == 0 && status.st_mode & S_IXOTH;
    const char *others = open_to_all ? "--x" : "---";
    buffer_format(&text, "u:%u:--x,u::rwx,g::%s,m::--x,o::%s", uid, others, others);
    acl_t list = acl_from_text(text.bytes);
    int cause = list && acl_set_file(path, ACL_TYPE_ACCESS, list) == 0 ? 0 : errno;
    acl_free(list);
    errno = cause;
    return !cause || open_to_all ||
           (cause == ENOTSUP && chown(path, (uid_t)-1, gid) == 0 && chmod(path, 0710) == 0);
}

bool state_make_owned_directory(const char *path, uid_t uid, gid_t gid)
{
    if (mkdir(path, 0700) == 0)
        return uid == geteuid() || chown(path, uid, gid) == 0;
    struct stat status;
    return errno == EEXIST && stat(path, &status) == 0 &&
           (status.st_uid == uid || chown(path, uid, gid) == 0);
}
