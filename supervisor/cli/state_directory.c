/* Taking a state directory for a new supervisor. */
#include <sys/file.h>

#include "fs/links.h"
#include "supervisor/cli/cli.h"

/* Tells a directory that molt has used from one that only has entries of the same names. */
#define MARK ".molt-state"

enum {
    LOCK_TRIES = 50,
    LOCK_PAUSE_US = 10000,
};

/* What a supervisor writes in, replaces and prunes. In "logs" it only adds files of its own. */
static const char *const supervisor_entries[] = {"apps", "data", "format", "last-id", "notify"};

/* Apps of other users must be able to pass through root's, to their snapshots. */
static mode_t private_mode(void)
{
    return geteuid() == 0 ? 0711 : 0700;
}

static void check_spelling(const char *path)
{
    const char *separator = strpbrk(path, ":;");
    if (separator)
        quit(EXIT_FAILED,
             "the state directory %s has '%c' in its path, which a library search path "
             "cannot hold; choose another with --state-dir",
             path, *separator);
}

/* Of as much of the path as is there already. */
static bool check_links(const char *path, char **error)
{
    AUTO_FREE char *parent = path_directory(path);
    struct stat status;
    if (stat(path, &status) < 0)
        return same_string(parent, path) || check_links(parent, error);
    AUTO_CLOSE int fd = open_guarded(path, &status, error);
    return fd >= 0;
}

/* Whoever can rename a directory on the way can put one of their own in its place. */
static void warn_of_parents(const char *path)
{
    AUTO_FREE char *parent = path_directory(path);
    struct stat status;
    if (same_string(parent, path) || stat(parent, &status) < 0)
        return;
    if (status.st_uid == 0 && (!(status.st_mode & S_IWOTH) || status.st_mode & S_ISVTX))
        warn_of_parents(parent);
    else
        complain("warning: another user can rename what is in %s, and so could replace the state "
                 "directory and gain root; choose another with --state-dir",
                 parent);
}

static void make(const char *path)
{
    AUTO_FREE char *clean = path_from(".", path);
    AUTO_FREE char *parent = path_directory(clean);
    if (!make_directories(parent, geteuid() == 0 ? 0755 : 0700) ||
        !make_directories(clean, private_mode()))
        quit(EXIT_FAILED, "cannot make the state directory %s: %m; choose another with --state-dir",
             path);
}

/* A new file system comes with "lost+found", and "logs" may be a volume of its own. */
static bool is_fresh(const char *path)
{
    AUTO_STRINGS struct strings names = {0};
    if (!list_directory(path, &names))
        return false;
    EACH_STRING (name, &names)
        if (!same_string(name, "lost+found") && !same_string(name, "logs"))
            return false;
    return true;
}

/* The mode of a directory in use is its owner's choice, and so is that of a /tmp. */
static void check_access(int fd, const char *path)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        quit(EXIT_FAILED, "cannot examine %s: %m", path);
    if (status.st_uid != geteuid())
        quit(EXIT_FAILED,
             "%s belongs to another user (uid %u), so molt keeps no state there; use a "
             "directory inside it, or another --state-dir",
             path, status.st_uid);
    if (!(status.st_mode & S_IWOTH) && is_fresh(path) && fchmod(fd, private_mode()) == 0)
        return;
    if (status.st_mode & (S_IWGRP | S_IWOTH))
        quit(EXIT_FAILED,
             "other users can write to %s, and so could choose what molt runs or writes; "
             "use a directory inside it, or `chmod go-w` it",
             path);
}

/* A molt that has just been ended takes a moment to let go. */
static void lock(int fd, const char *path)
{
    for (int tries = 1; flock(fd, LOCK_EX | LOCK_NB) < 0; tries++) {
        if (errno != EWOULDBLOCK)
            quit(EXIT_FAILED, "cannot lock the state directory %s: %m", path);
        if (tries == LOCK_TRIES)
            quit(EXIT_FAILED,
                 "a supervisor is already running in the state directory %s\n"
                 "`molt apply` has it read its config again, and `molt shutdown` ends it.\n"
                 "A second one needs a --state-dir of its own.",
                 path);
        usleep(LOCK_PAUSE_US);
    }
}

static bool has_entry(int directory, const char *name)
{
    return faccessat(directory, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Whoever could plant a link among the logs could have molt append to any file. */
static void check_logs(int directory, const char *path)
{
    struct stat entry;
    if (fstatat(directory, "logs", &entry, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    AUTO_FREE char *logs = path_from(path, "logs");
    if (S_ISLNK(entry.st_mode) && entry.st_uid != geteuid())
        quit(EXIT_FAILED, "%s is a link of another user (uid %u)", logs, entry.st_uid);
    AUTO_CLOSE int fd = openat(directory, "logs", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        quit(EXIT_FAILED, "cannot keep logs in %s: %m", logs);
    check_access(fd, logs);
}

static void mark(int fd, const char *path)
{
    if (has_entry(fd, MARK))
        return;
    for (size_t i = 0; i < COUNT(supervisor_entries); i++)
        if (has_entry(fd, supervisor_entries[i]))
            quit(EXIT_FAILED,
                 "%s is not a state directory of molt's, and molt would write over its "
                 "\"%s\"; choose another with --state-dir",
                 path, supervisor_entries[i]);
    check_logs(fd, path);
    AUTO_CLOSE int file = openat(fd, MARK, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        quit(EXIT_FAILED, "cannot write in the state directory %s: %m", path);
}

int claim_state_directory(const char *path, char **resolved)
{
    check_spelling(path);
    AUTO_FREE char *error = NULL;
    if (!check_links(path, &error))
        quit(EXIT_FAILED, "%s", error);
    make(path);
    char *real = *resolved = realpath(path, NULL);
    int fd = real ? open(real, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        quit(EXIT_FAILED, "cannot open the state directory %s: %m", path);
    check_spelling(real);
    check_access(fd, real);
    lock(fd, real);
    mark(fd, real);
    if (geteuid() == 0)
        warn_of_parents(real);
    return fd;
}
