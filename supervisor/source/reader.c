#include "supervisor/source/reader.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "supervisor/source/writers.h"

bool source_reader_open(struct source_reader *source)
{
    const struct settings *settings = source->settings;
    struct statfs system;
    if (!route_enter(&source->route, settings->source) || fstatfs(source->route.fd, &system) < 0)
        return fail_to(source->task, "open the source", settings->source);
    /* There, what may be read depends on the process that reads, and not on modes. */
    if (system.f_type == PROC_SUPER_MAGIC)
        return FAIL_COPY(source->task, "the source %s leads into /proc", settings->source);
    source->paths = (struct source_paths){settings->source, source->route.path};
    selection_init(&source->selection, settings, source->route.path);
    return true;
}

void source_reader_close(struct source_reader *source)
{
    route_free(&source->route);
    selection_free(&source->selection);
    listing_free(&source->listing);
}

bool list_source(struct source_reader *source)
{
    struct copy_task *task = source->task;
    if (source->patient && faccessat(source->route.fd, HOLD_FILE, F_OK, 0) == 0)
        return fail_unsettled(task, HOLD_FILE);
    if (source->settings->lone)
        return lone_list(source);
    if (scan_tree(source->route.fd, (struct tree_scan){&source->listing, task, .source = source}))
        return true;
    if (!task->unsettled)
        failure_set(&task->failure, task->failure.cause, "in the source %s: %s",
                    source->settings->source, task->failure.text);
    return false;
}

static bool climbs_out(const char *link, const char *target)
{
    int depth = (int)path_depth(link);
    AUTO_FREE char *names = path_from(".", target);
    for (char *rest = names, *name; depth >= 0 && (name = strsep(&rest, "/"));)
        depth += same_string(name, "..") ? -1 : 1;
    return depth < 0;
}

static void adapt_link(const struct source_reader *source, struct listing_entry *link)
{
    bool absolute = link->detail[0] == '/';
    if (!absolute && !climbs_out(link->path, link->detail))
        return;
    AUTO_FREE char *directory = format("%s/%s/..", source->paths.resolved, link->path);
    AUTO_FREE char *target = path_collapsed(directory, link->detail);
    const char *inside = path_in_source(&source->paths, target);
    if (inside && listing_reaches(&source->listing, inside)) {
        free(link->detail);
        link->detail = path_between(link->path, inside);
    } else if (!absolute) {
        replace_string(&link->detail, target);
    }
}

void adapt_listing(struct source_reader *source)
{
    /* Without root every copy is molt's own, and molt must be able to read it. */
    bool root = geteuid() == 0;
    EACH_ENTRY (entry, &source->listing) {
        entry->inode = 0;
        if (S_ISLNK(entry->mode)) {
            if (entry->role != ROLE_PERSIST)
                adapt_link(source, entry);
            continue;
        }
        entry->mode &= S_IFMT | 0555;
        if (!root)
            entry->mode |= S_ISDIR(entry->mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
    }
}

bool source_is_as_listed(const struct source_reader *source)
{
    AUTO_SOURCE_READER struct source_reader again = {source->settings, source->task,
                                                     .patient = source->patient};
    if (!source_reader_open(&again) || !list_source(&again))
        return source->task->unsettled ? false : fail_unsettled(source->task, "");
    EACH_ENTRY (entry, &again.listing) {
        const struct listing_entry *before = listing_find(&source->listing, entry->path);
        if (!before || (before->stamp && before->stamp != entry->stamp))
            return fail_unsettled(source->task, entry->path);
    }
    EACH_ENTRY (entry, &source->listing)
        if (entry->stamp && !listing_find(&again.listing, entry->path))
            return fail_unsettled(source->task, entry->path);
    return true;
}

static int open_listed(const struct source_reader *source, const char *path)
{
    if (!source->settings->lone)
        return open_file(source->route.fd, path);
    AUTO_ROUTE struct route route = {0};
    return route_branch(&route, &source->route, path) ? route_open(&route) : -1;
}

int open_source_file(const struct source_reader *source, const struct listing_entry *entry)
{
    AUTO_CLOSE int fd = open_listed(source, entry->path);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && stamp_of(&status) == entry->stamp &&
        writers_of(fd) != WRITERS_SOME)
        return take_fd(&fd);
    if (fd >= 0 || errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ESTALE ||
        errno == EWOULDBLOCK) {
        fail_unsettled(source->task, entry->path);
    } else {
        AUTO_FREE char *whole = path_join(source->settings->source, entry->path);
        fail_to(source->task, "read", whole);
    }
    return -1;
}
