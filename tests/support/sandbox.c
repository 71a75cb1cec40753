#include "tests/support/sandbox.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <pwd.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/strings.h"
#include "fs/file.h"

static char *root;
static struct strings lasting;

void *until_test_ends(void *memory)
{
    if (memory)
        strings_push(&lasting, memory);
    return memory;
}

const char *text(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *result = format_list(pattern, arguments);
    va_end(arguments);
    return until_test_ends(result);
}

bool contains(const char *whole, const char *part)
{
    return whole && strstr(whole, part);
}

size_t occurrences(const char *whole, const char *part)
{
    size_t count = 0;
    for (const char *at = whole; at && (at = strstr(at, part)); at += strlen(part))
        count++;
    return count;
}

void sandbox_open(void)
{
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *path = format("%s/molt-XXXXXX", temporary ? temporary : "/tmp");
    umask(022);
    cr_assert(mkdtemp(path) && chdir(path) == 0, "%s: %s", path, strerror(errno));
    root = getcwd(NULL, 0);
}

void sandbox_close(void)
{
    if (root && getenv("MOLT_TEST_KEEP"))
        fprintf(stderr, "kept %s\n", root);
    else if (root)
        remove_tree(root);
}

void sandbox_share(void)
{
    cr_assert(chmod(root, 0755) == 0);
}

static FTS *walk(const char *path)
{
    AUTO_FREE char *start = copy_string(path);
    return fts_open((char *[]){start, NULL}, FTS_PHYSICAL, NULL);
}

void give_to(const char *user, const char *path)
{
    if (!user)
        return;
    sandbox_share();
    const struct passwd *account = getpwnam(user);
    cr_assert(account, "there is no user %s", user);
    FTS *tree = walk(path);
    for (FTSENT *entry; (entry = fts_read(tree));)
        cr_assert(lchown(entry->fts_accpath, account->pw_uid, account->pw_gid) == 0, "%s: %s",
                  entry->fts_path, strerror(errno));
    fts_close(tree);
}

void remove_tree(const char *path)
{
    FTS *tree = walk(path);
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_D)
            chmod(entry->fts_accpath, 0700);
        else
            remove(entry->fts_accpath);
    }
    fts_close(tree);
}

const char *sandbox_path(const char *path)
{
    return until_test_ends(path_from(root, path));
}

void make_directory(const char *path)
{
    cr_assert(make_directories(path, 0755), "%s: %s", path, strerror(errno));
}

void write_bytes(const char *path, const void *bytes, size_t length, unsigned mode)
{
    make_directory(until_test_ends(path_directory(path)));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    cr_assert(fd >= 0 && write_all(fd, bytes, length), "%s: %s", path, strerror(errno));
}

void write_text(const char *path, const char *content)
{
    write_bytes(path, content, strlen(content), 0644);
}

void write_script(const char *path, const char *body)
{
    const char *script = text("#!/bin/sh\n%s\n", body);
    write_bytes(path, script, strlen(script), 0755);
}

void copy_file(const char *from, const char *to)
{
    struct stat status;
    AUTO_BUFFER struct buffer content = {0};
    cr_assert(stat(from, &status) == 0 && read_file(AT_FDCWD, from, SIZE_MAX, &content), "%s: %s",
              from, strerror(errno));
    write_bytes(to, content.bytes, content.length, status.st_mode & S_IXUSR ? 0755 : 0644);
}

void move_file(const char *from, const char *to)
{
    cr_assert(rename(from, to) == 0, "%s to %s: %s", from, to, strerror(errno));
}

bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

struct buffer read_bytes(const char *path)
{
    struct buffer content = {0};
    if (!read_file(AT_FDCWD, path, SIZE_MAX, &content))
        buffer_free(&content);
    until_test_ends(content.bytes);
    return content;
}

const char *read_text(const char *path)
{
    struct buffer content = read_bytes(path);
    return content.length ? content.bytes : "";
}

size_t count_entries(const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return 0;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += !same_string(entry->d_name, ".") && !same_string(entry->d_name, "..");
    closedir(listing);
    return count;
}
