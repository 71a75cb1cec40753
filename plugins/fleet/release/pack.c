#include <archive.h>
#include <archive_entry.h>

#include "plugins/fleet/release/archive.h"
#include "plugins/fleet/release/tree.h"

struct packing {
    struct archive *writer;
    struct archive_entry *header;
    struct archive_rules rules;
    const char *source;
};

static bool writer_failed(const struct packing *packing, char **error)
{
    return FAIL(error, "cannot write the archive: %s", archive_error_string(packing->writer));
}

/* A snapshot reaches what it does not copy, such as a persisted path, by way of the source. */
static char *portable_target(const struct packing *packing, const char *path, const char *target)
{
    const char *inside = path_below(target, packing->source);
    if (!inside)
        return copy_string(target);
    struct buffer relative = {0};
    for (size_t levels = path_depth(path); levels > 0; levels--)
        buffer_add_string(&relative, "../");
    buffer_add_string(&relative, *inside ? inside : ".");
    return buffer_take(&relative);
}

static bool set_target(const struct packing *packing, const struct tree_entry *entry, char **error)
{
    AUTO_FREE char *written = read_link(entry->directory, entry->name);
    if (!written)
        return FAIL(error, "cannot read %s: %m", entry->path);
    AUTO_FREE char *target = portable_target(packing, entry->path, written);
    archive_entry_copy_symlink(packing->header, target);
    return link_stays_inside(entry->path, target, packing->rules.allow_links, error);
}

static bool add_content(const struct packing *packing, const struct tree_entry *entry, char **error)
{
    AUTO_CLOSE int fd = open_file(entry->directory, entry->name);
    char block[1 << 16];
    for (ssize_t got; (got = fd < 0 ? -1 : read(fd, block, sizeof block));) {
        if (got < 0)
            return FAIL(error, "cannot read %s: %m", entry->path);
        if (archive_write_data(packing->writer, block, (size_t)got) < 0)
            return writer_failed(packing, error);
    }
    return true;
}

static bool add_entry(const struct packing *packing, const struct tree_entry *entry, char **error)
{
    mode_t mode = entry->status.st_mode;
    struct archive_entry *header = archive_entry_clear(packing->header);
    archive_entry_copy_pathname(header, entry->path);
    archive_entry_set_mode(header, mode);
    archive_entry_set_size(header, S_ISREG(mode) ? entry->status.st_size : 0);
    archive_entry_set_mtime(header, entry->status.st_mtime, 0);
    if (S_ISLNK(mode) && !set_target(packing, entry, error))
        return false;
    if (archive_write_header(packing->writer, header) != ARCHIVE_OK)
        return writer_failed(packing, error);
    return !S_ISREG(mode) || add_content(packing, entry, error);
}

static enum walk_next visit(void *context, const struct tree_entry *entry, char **error)
{
    const struct packing *packing = context;
    mode_t mode = entry->status.st_mode;
    if (lies_within(entry->path, packing->rules.spared) ||
        !(S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode)))
        return WALK_PAST;
    return add_entry(packing, entry, error) ? WALK_ON : WALK_FAILED;
}

/* GNU's format takes names as bytes, of any length, whatever the locale. */
static bool write_tree(struct packing *packing, int snapshot, int archive, char **error)
{
    struct archive *writer = packing->writer;
    if (archive_write_set_format_gnutar(writer) != ARCHIVE_OK ||
        archive_write_add_filter_zstd(writer) != ARCHIVE_OK ||
        archive_write_open_fd(writer, archive) != ARCHIVE_OK)
        return writer_failed(packing, error);
    return tree_walk(snapshot, visit, packing, error) &&
           (archive_write_close(writer) == ARCHIVE_OK || writer_failed(packing, error));
}

bool archive_pack(int snapshot, const char *source, struct archive_rules rules, int archive,
                  char **error)
{
    struct packing packing = {archive_write_new(), archive_entry_new(), rules, source};
    bool packed = write_tree(&packing, snapshot, archive, error);
    archive_entry_free(packing.header);
    archive_write_free(packing.writer);
    return packed;
}
