#include <archive.h>
#include <archive_entry.h>

#include "plugins/fleet/release/archive.h"
#include "plugins/fleet/release/tree.h"

struct unpacking {
    struct archive *reader;
    struct archive_rules rules;
    int root;
    uid_t uid; /* -1 in both leaves files to whoever makes them */
    gid_t gid;
};

static bool reader_failed(const struct unpacking *unpacking, char **error)
{
    const char *cause = archive_error_string(unpacking->reader);
    return FAIL(error, "the archive cannot be read: %s", cause ? cause : "it is damaged");
}

/* A snapshot has no write bits, and a source needs its owner's. */
static bool set_rights(const struct unpacking *unpacking, int fd, struct archive_entry *header)
{
    mode_t own = archive_entry_filetype(header) == AE_IFDIR ? S_IRWXU : S_IRUSR | S_IWUSR;
    return fchown(fd, unpacking->uid, unpacking->gid) == 0 &&
           fchmod(fd, (archive_entry_perm(header) & 0755) | own) == 0;
}

static bool make_file(const struct unpacking *unpacking, int parent, const char *path,
                      struct archive_entry *header, char **error)
{
    AUTO_CLOSE int fd =
        openat(parent, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    char block[1 << 16];
    bool written = fd >= 0;
    for (ssize_t got;
         written && (got = archive_read_data(unpacking->reader, block, sizeof block));) {
        if (got < 0)
            return reader_failed(unpacking, error);
        written = write_all(fd, block, (size_t)got);
    }
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = archive_entry_mtime(header)}};
    return (written && set_rights(unpacking, fd, header) && futimens(fd, times) == 0) ||
           FAIL(error, "cannot unpack %s: %m", path);
}

static bool make_directory(const struct unpacking *unpacking, int parent, const char *path,
                           struct archive_entry *header, char **error)
{
    const char *name = path_name(path);
    AUTO_CLOSE int fd = mkdirat(parent, name, 0700) == 0 ? open_directory(parent, name) : -1;
    return (fd >= 0 && set_rights(unpacking, fd, header)) ||
           FAIL(error, "cannot unpack %s: %m", path);
}

static bool make_link(const struct unpacking *unpacking, int parent, const char *path,
                      const char *target, char **error)
{
    const char *name = path_name(path);
    if (!link_stays_inside(path, target, unpacking->rules.allow_links, error))
        return false;
    return (symlinkat(target, parent, name) == 0 &&
            fchownat(parent, name, unpacking->uid, unpacking->gid, AT_SYMLINK_NOFOLLOW) == 0) ||
           FAIL(error, "cannot unpack %s: %m", path);
}

static bool unpack_entry(const struct unpacking *unpacking, struct archive_entry *header,
                         char **error)
{
    const char *written = archive_entry_pathname(header), *target = archive_entry_symlink(header);
    if (!written)
        return FAIL(error, "the archive has an entry with no name");
    AUTO_FREE char *path = copy_bytes(written, strlen(written) - has_suffix(written, "/"));
    if (!path_stays_inside(path, error))
        return false;
    if (lies_within(path, unpacking->rules.spared))
        return true;
    AUTO_CLOSE int parent = open_parent(unpacking->root, path);
    if (parent < 0 && (errno == ENOTDIR || errno == ELOOP))
        return FAIL(error, "the path %s leads through a link or a file", path);
    if (parent < 0)
        return FAIL(error, "cannot unpack %s: %m", path);

    mode_t type = archive_entry_hardlink(header) ? 0 : archive_entry_filetype(header);
    if (type == AE_IFREG)
        return make_file(unpacking, parent, path, header, error);
    if (type == AE_IFDIR)
        return make_directory(unpacking, parent, path, header, error);
    if (type == AE_IFLNK && target)
        return make_link(unpacking, parent, path, target, error);
    return FAIL(error, "%s is not a file, a directory or a symbolic link", path);
}

static bool read_tree(const struct unpacking *unpacking, int archive, char **error)
{
    struct archive *reader = unpacking->reader;
    if (lseek(archive, 0, SEEK_SET) < 0 || archive_read_support_format_tar(reader) != ARCHIVE_OK ||
        archive_read_support_filter_zstd(reader) != ARCHIVE_OK ||
        archive_read_open_fd(reader, archive, 1 << 16) != ARCHIVE_OK)
        return reader_failed(unpacking, error);
    struct archive_entry *header;
    for (int status; (status = archive_read_next_header(reader, &header)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK)
            return reader_failed(unpacking, error);
        if (!unpack_entry(unpacking, header, error))
            return false;
    }
    return syncfs(unpacking->root) == 0 ||
           FAIL(error, "cannot write the unpacked files to disk: %m");
}

bool archive_unpack(int archive, struct archive_rules rules, int directory, int source,
                    char **error)
{
    struct stat owner = {.st_uid = (uid_t)-1, .st_gid = (gid_t)-1};
    if (geteuid() == 0)
        fstat(source, &owner);
    struct unpacking unpacking = {archive_read_new(), rules, directory, owner.st_uid, owner.st_gid};
    bool unpacked = read_tree(&unpacking, archive, error);
    archive_read_free(unpacking.reader);
    return unpacked;
}
