/* A file's bytes: hashed, and on the way copied. */
#include <elf.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "supervisor/snapshots/internal.h"
#include "supervisor/source/acl.h"

enum {
    BLOCK = 128 * 1024
};

struct copy {
    int fd;
    XXH3_state_t hash;
    uint64_t size;
    bool ends_in_hole;
};

static bool put(struct copy *copy, const char *bytes, size_t length)
{
    XXH3_64bits_update(&copy->hash, bytes, length);
    copy->size += length;
    if (copy->fd < 0)
        return true;
    copy->ends_in_hole = length == BLOCK && !bytes[0] && memcmp(bytes, bytes + 1, BLOCK - 1) == 0;
    return copy->ends_in_hole ? lseek(copy->fd, BLOCK, SEEK_CUR) >= 0
                              : write_all(copy->fd, bytes, length);
}

static bool put_start(const struct source_reader *source, struct copy *copy, const char *bytes,
                      size_t length)
{
    AUTO_BUFFER struct buffer line = {0};
    size_t replaced = shebang_rewrite(source, bytes, length, &line);
    return (!replaced || put(copy, line.bytes, line.length)) &&
           put(copy, bytes + replaced, length - replaced);
}

static bool starts_a_program(const char *bytes, size_t length)
{
    return length >= SELFMAG &&
           (memcmp(bytes, ELFMAG, SELFMAG) == 0 || memcmp(bytes, "#!", 2) == 0);
}

static bool transfer(const struct source_reader *source, int from, int to,
                     struct listing_entry *entry, struct copy_task *task)
{
    struct copy copy = {.fd = to};
    XXH3_64bits_reset(&copy.hash);
    char block[BLOCK];
    bool may_be_script = source && (entry->mode & 0111);
    entry->is_data = true;
    for (uint64_t left = entry->size; left;) {
        if (!may_go_on(task))
            return false;
        ssize_t got = TEMP_FAILURE_RETRY(read(from, block, left < BLOCK ? left : BLOCK));
        if (got < 0)
            return fail_to(task, "read", entry->path);
        if (got == 0)
            break;
        if (left == entry->size)
            entry->is_data = !starts_a_program(block, (size_t)got);
        if (!(may_be_script && left == entry->size ? put_start(source, &copy, block, (size_t)got)
                                                   : put(&copy, block, (size_t)got)))
            return fail_to(task, "store a copy of", entry->path);
        left -= (uint64_t)got;
        if (copy.fd >= 0)
            progress_of(task)->bytes += (uint64_t)got;
    }
    if (copy.ends_in_hole && ftruncate(copy.fd, (off_t)copy.size) < 0)
        return fail_to(task, "store a copy of", entry->path);
    entry->size = copy.size;
    entry->hash = XXH3_64bits_digest(&copy.hash);
    entry->hashed = true;
    return true;
}

bool content_transfer(int from, int to, struct listing_entry *entry, struct copy_task *task)
{
    return transfer(NULL, from, to, entry, task);
}

bool content_from_source(const struct source_reader *source, int to, struct listing_entry *entry)
{
    AUTO_CLOSE int from = open_source_file(source, entry);
    if (from < 0)
        return false;
    free(entry->detail);
    entry->detail = acl_read(from);
    /* An entry that was to be linked has the size of its copy, which may have a new "#!" line. */
    struct stat status;
    if (entry->inode && fstat(from, &status) == 0)
        entry->size = (uint64_t)status.st_size;
    return transfer(source, from, to, entry, source->task);
}

bool content_seal(int fd, const struct listing_entry *entry)
{
    /* Where the owner cannot be kept, as without root, the copy is molt's own. */
    if (fchown(fd, geteuid() == 0 ? entry->uid : (uid_t)-1, entry->gid) < 0 && errno != EPERM &&
        errno != EINVAL)
        return false;
    int64_t fraction = (entry->mtime % NANOSECONDS + NANOSECONDS) % NANOSECONDS;
    struct timespec times[] = {
        {.tv_nsec = UTIME_OMIT},
        {entry->mtime / NANOSECONDS - (entry->mtime % NANOSECONDS < 0), fraction}};
    /* The mode comes after the ACL, as it masks the ACL's write bits. */
    return (!entry->detail || acl_write(fd, entry->detail)) &&
           fchmod(fd, entry->mode & ALLPERMS) == 0 && futimens(fd, times) == 0;
}
