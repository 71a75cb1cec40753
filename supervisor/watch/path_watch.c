/* Watches the way to things: every directory and link on the path to a source, to a lone module
 * and its libraries, or to config files, and those files themselves. */
#include <fnmatch.h>
#include <glob.h>

#include "supervisor/source/pattern.h"
#include "supervisor/source/writers.h"
#include "supervisor/watch/internal.h"

/* What a watched name leads to. */
enum goal {
    TO_SOURCE,
    TO_MODULE,
    TO_FILE,
    TO_MATCHES, /* the name is a glob */
    TO_HOLD,
};

struct trace {
    struct path_watch *path_watch;
    enum goal goal;
    /* The removal of a directory that is in use shows only in its parent. */
    bool by_parents;
};

static enum weight weigh(enum goal goal, const char *path, uint32_t mask)
{
    if (goal != TO_SOURCE && goal != TO_MODULE)
        return CHANGE_PART;
    struct stat status;
    if ((mask & (IN_MOVED_TO | IN_CLOSE_WRITE)) ||
        ((mask & IN_CREATE) && lstat(path, &status) == 0 && S_ISLNK(status.st_mode)))
        return CHANGE_WHOLE;
    return mask & (IN_CREATE | IN_MODIFY) ? CHANGE_PART : CHANGE_MINOR;
}

static bool concerns(const struct watch_event *event)
{
    if (!*event->name)
        return event->mask & (SELF_EVENTS | IN_UNMOUNT);
    const char *name = path_name(event->label);
    return event->tag == TO_MATCHES ? fnmatch(name, event->name, FNM_PERIOD) == 0
                                    : same_string(name, event->name);
}

static void on_event(void *context, const struct watch_event *event)
{
    struct path_watch *path_watch = context;
    struct change_set *changes = path_watch->changes;
    if (event->mask & IN_Q_OVERFLOW) {
        path_watch->stale = path_watch->overflowed = true;
        change_set_wake(changes);
        return;
    }
    if (!concerns(event))
        return;
    if (event->tag == TO_HOLD) {
        changes->whole |= (event->mask & (IN_DELETE | IN_MOVED_FROM)) != 0;
        change_set_wake(changes);
        return;
    }
    AUTO_FREE char *directory = path_directory(event->label);
    AUTO_FREE char *path =
        *event->name ? path_join(directory, event->name) : copy_string(event->label);
    path_watch->stale |= !(event->mask & IN_MODIFY);
    path_watch->moved |= event->tag == TO_SOURCE;
    change_set_track(changes, path, event->mask);
    change_set_note(changes, path, weigh((enum goal)event->tag, path, event->mask));
}

static bool watch(struct trace *trace, const char *directory, uint32_t mask, const char *label)
{
    struct path_watch *path_watch = trace->path_watch;
    if (inotify_subscribe(&path_watch->listener, directory, mask, label, (int)trace->goal))
        return true;
    if (errno == ENOENT || errno == ENOTDIR)
        path_watch->stale = true;
    else if (errno != EACCES)
        path_watch->watch_error = errno;
    return false;
}

/* A directory on the way is watched for its own fate only, which keeps a busy parent such as /tmp
 * from waking molt. */
static void visit(void *context, const struct route *route, const char *name,
                  const struct stat *found, bool last)
{
    struct trace *trace = context;
    struct path_watch *path_watch = trace->path_watch;
    AUTO_FREE char *path = path_join(route->path, name);
    bool is_directory = found && S_ISDIR(found->st_mode),
         is_link = found && S_ISLNK(found->st_mode);
    bool is_file = last && trace->goal != TO_SOURCE && !is_link;
    if (is_directory)
        watch(trace, path, SELF_EVENTS, path);
    if ((!is_directory || last || trace->by_parents) &&
        !watch(trace, route->path, is_file ? FILE_EVENTS : NAME_EVENTS, path) && !is_directory &&
        errno == EACCES)
        path_watch->watch_error = EACCES;

    /* It may have changed between the look and the watch. */
    struct stat now;
    uint64_t stamp = found ? stamp_of(found) : 0;
    path_watch->stale |=
        lstat(path, &now) == 0 ? stamp != stamp_of(&now) : found && errno == ENOENT;
    path_watch->fingerprint = path_watch->fingerprint * 1000003 + stamp;
    if (is_file && trace->goal == TO_MODULE) {
        path_watch->missing = !found;
        trace->goal = TO_FILE;
    }
}

static void begin(struct path_watch *path_watch)
{
    inotify_unsubscribe(&path_watch->listener, NULL);
    replace_string(&path_watch->root, NULL);
    path_watch->stale = path_watch->missing = path_watch->remote = false;
    path_watch->fingerprint = 0;
    path_watch->watch_error = 0;
}

/* Follows a path, watching each step. */
static bool trace_path(struct trace *trace, struct route *route, const char *path)
{
    *route = (struct route){.visit = visit, .context = trace};
    bool found = route_follow(route, path);
    if (route->missing && !trace->by_parents) {
        route_free(route);
        trace->by_parents = true;
        found = trace_path(trace, route, path);
        trace->by_parents = false;
    } else if (!found && !route->missing && errno != ENOTDIR && errno != ELOOP) {
        trace->path_watch->watch_error = errno;
    }
    trace->path_watch->remote |= route->path && is_remote(route->fd);
    return found;
}

void path_watch_trace_source(struct path_watch *path_watch, const struct settings *settings)
{
    begin(path_watch);
    struct trace trace = {path_watch, .goal = TO_SOURCE};
    AUTO_COPY_TASK struct copy_task task = {0};
    AUTO_SOURCE_READER struct source_reader source = {settings, .task = &task};
    path_watch->missing = true;
    if (!trace_path(&trace, &source.route, settings->source) || source.route.leaf)
        return;
    path_watch->root = copy_string(source.route.path);
    path_watch->missing = settings->lone;
    AUTO_FREE char *hold = path_join(path_watch->root, HOLD_FILE);
    trace.goal = TO_HOLD;
    watch(&trace, path_watch->root, NAME_EVENTS, hold);
    if (settings->lone) {
        source.paths = (struct source_paths){settings->source, source.route.path};
        trace.goal = TO_MODULE;
        lone_list(&source);
    }
}

/* Watches the ways to what a pattern matches, and for new matches. With `next`, the matches are
 * directories in which that name is looked for. */
static void trace_pattern(struct path_watch *path_watch, const char *pattern, const char *next)
{
    bool wild = has_wildcard(pattern);
    if (wild) {
        AUTO_FREE char *parent = path_directory(pattern);
        trace_pattern(path_watch, parent, path_name(pattern));
    }
    glob_t matches = {0};
    glob(pattern, wild ? 0 : GLOB_NOCHECK, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        struct trace trace = {path_watch, .goal = next ? TO_SOURCE : TO_FILE};
        AUTO_ROUTE struct route route = {0};
        if (trace_path(&trace, &route, matches.gl_pathv[i]) && next && !route.leaf) {
            AUTO_FREE char *label = path_join(route.path, next);
            trace.goal = TO_MATCHES;
            watch(&trace, route.path, FILE_EVENTS, label);
        }
    }
    globfree(&matches);
}

void path_watch_trace_files(struct path_watch *path_watch, const struct strings *patterns)
{
    begin(path_watch);
    EACH_STRING (pattern, patterns)
        trace_pattern(path_watch, pattern, NULL);
}

void path_watch_open(struct path_watch *path_watch, struct change_set *changes)
{
    *path_watch = (struct path_watch){.changes = changes, .moved = true};
    listener_open(&path_watch->listener, on_event, path_watch);
}

void path_watch_close(struct path_watch *path_watch)
{
    if (path_watch->changes)
        listener_close(&path_watch->listener);
    free(path_watch->root);
}
