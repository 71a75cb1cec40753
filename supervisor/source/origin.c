#include "supervisor/source/origin.h"

#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/source/lone.h"
#include "supervisor/source/writers.h"

bool origin_open(struct origin *origin, const struct settings *settings, struct trouble *trouble)
{
    origin->settings = settings;
    struct statfs system;
    if (!route_enter(&origin->route, settings->source) || fstatfs(origin->route.fd, &system) < 0)
        return trouble_with(trouble, "open the source", settings->source);
    /* There, what may be read depends on the process that reads, and not on modes. */
    if (system.f_type == PROC_SUPER_MAGIC)
        return FAIL(&trouble->message, "the source %s leads into /proc", settings->source);
    origin->spellings = (struct spellings){settings->source, origin->route.path};
    selection_init(&origin->selection, settings, origin->route.path);
    return true;
}

void origin_close(struct origin *origin)
{
    route_free(&origin->route);
    selection_free(&origin->selection);
}

bool origin_list(const struct origin *origin, const struct effort *effort, struct listing *listing,
                 struct trouble *trouble)
{
    if (origin->patient && faccessat(origin->route.fd, HOLD_FILE, F_OK, 0) == 0)
        return trouble_unsettled(trouble, HOLD_FILE);
    if (origin->settings->lone)
        return lone_list(origin->settings, &origin->route, listing, trouble);
    struct scan scan = {effort, &origin->selection, .patient = origin->patient};
    if (scan_tree(origin->route.fd, &scan, listing, trouble))
        return true;
    if (!trouble->unsettled)
        set_error(&trouble->message, "in the source %s: %s", origin->settings->source,
                  trouble->message);
    return false;
}

static bool climbs_out(const char *link, const char *target)
{
    int depth = 0;
    for (; *link; link++)
        depth += *link == '/';
    AUTO_FREE char *names = path_from(".", target);
    for (char *rest = names, *name; depth >= 0 && (name = strsep(&rest, "/"));)
        depth += same_string(name, "..") ? -1 : 1;
    return depth < 0;
}

static void adapt_link(const struct origin *origin, const struct listing *listing,
                       struct entry *link)
{
    bool absolute = link->detail[0] == '/';
    if (!absolute && !climbs_out(link->path, link->detail))
        return;
    AUTO_FREE char *directory = format("%s/%s/..", origin->spellings.resolved, link->path);
    AUTO_FREE char *target = path_collapsed(directory, link->detail);
    const char *inside = path_in_source(&origin->spellings, target);
    if (inside && listing_reaches(listing, inside)) {
        free(link->detail);
        link->detail = path_between(link->path, inside);
    } else if (!absolute) {
        replace_string(&link->detail, target);
    }
}

void origin_adapt(const struct origin *origin, struct listing *listing)
{
    /* Without root every copy is molt's own, and molt must be able to read it. */
    bool root = geteuid() == 0;
    EACH_ENTRY (entry, listing) {
        entry->inode = 0;
        if (S_ISLNK(entry->mode)) {
            if (entry->role != ROLE_PERSIST)
                adapt_link(origin, listing, entry);
            continue;
        }
        entry->mode &= S_IFMT | 0555;
        if (!root)
            entry->mode |= S_ISDIR(entry->mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
    }
}

bool origin_unmoved(const struct origin *origin, const struct effort *effort,
                    const struct listing *listing, struct trouble *trouble)
{
    AUTO_ORIGIN struct origin again = {.patient = origin->patient};
    AUTO_LISTING struct listing now = {0};
    if (!origin_open(&again, origin->settings, trouble))
        return trouble_unsettled(trouble, "");
    if (!origin->settings->lone && scan_still_holds(again.route.fd, listing))
        return true;
    if (!origin_list(&again, effort, &now, trouble))
        return trouble->unsettled ? false : trouble_unsettled(trouble, "");
    size_t at = 0;
    EACH_ENTRY (entry, &now) {
        const struct entry *before = listing_seek(listing, &at, entry->path);
        if (!before || (before->stamp && before->stamp != entry->stamp))
            return trouble_unsettled(trouble, entry->path);
    }
    at = 0;
    EACH_ENTRY (entry, listing)
        if (entry->stamp && !listing_seek(&now, &at, entry->path))
            return trouble_unsettled(trouble, entry->path);
    return true;
}

static int open_listed(const struct origin *origin, struct cursor *cursor, const char *path)
{
    if (origin->settings->lone) {
        AUTO_ROUTE struct route route = {0};
        return route_branch(&route, &origin->route, path) ? route_open(&route) : -1;
    }
    int directory = cursor_parent(cursor, path);
    return directory < 0 ? -1 : open_file(directory, path_name(path));
}

int origin_open_file(const struct origin *origin, struct cursor *cursor, const struct entry *entry,
                     struct trouble *trouble)
{
    AUTO_CLOSE int fd = open_listed(origin, cursor, entry->path);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && stamp_of(&status) == entry->stamp &&
        writers_of(fd) != WRITERS_SOME)
        return take_fd(&fd);
    if (fd >= 0 || errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ESTALE ||
        errno == EWOULDBLOCK) {
        trouble_unsettled(trouble, entry->path);
    } else {
        AUTO_FREE char *whole = path_join(origin->settings->source, entry->path);
        trouble_with(trouble, "read", whole);
    }
    return -1;
}
