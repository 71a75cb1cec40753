#include "supervisor/deploy/approach.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>

#include "base/file.h"
#include "supervisor/deploy/lone.h"
#include "supervisor/deploy/pattern.h"
#include "supervisor/deploy/selection.h"
#include "supervisor/deploy/writers.h"

enum {
    SELF_EVENTS = IN_MOVE_SELF | IN_DELETE_SELF,
    NAME_EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
    FILE_EVENTS = NAME_EVENTS | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB,
};

/* What a watched name leads to. */
enum goal {
    TO_SOURCE,
    TO_MODULE,
    TO_FILE,
    TO_MATCHES, /* the name is a glob */
    TO_HOLD,
};

struct trace {
    struct approach *approach;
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

static bool concerns(const struct notice *notice)
{
    if (!*notice->name)
        return notice->mask & (SELF_EVENTS | IN_UNMOUNT);
    const char *name = path_name(notice->label);
    return notice->tag == TO_MATCHES ? fnmatch(name, notice->name, FNM_PERIOD) == 0
                                     : same_string(name, notice->name);
}

static void hear(void *context, const struct notice *notice)
{
    struct approach *approach = context;
    struct backlog *backlog = approach->backlog;
    if (notice->mask & IN_Q_OVERFLOW) {
        approach->stale = approach->overflowed = true;
        backlog_wake(backlog);
        return;
    }
    if (!concerns(notice))
        return;
    if (notice->tag == TO_HOLD) {
        backlog->whole |= backlog->pending && (notice->mask & (IN_DELETE | IN_MOVED_FROM));
        backlog_wake(backlog);
        return;
    }
    AUTO_FREE char *directory = path_directory(notice->label);
    AUTO_FREE char *path =
        *notice->name ? entry_path(directory, notice->name) : copy_string(notice->label);
    approach->stale |= !(notice->mask & IN_MODIFY);
    approach->moved |= notice->tag == TO_SOURCE;
    backlog_track(backlog, path, notice->mask);
    backlog_note(backlog, path, weigh((enum goal)notice->tag, path, notice->mask));
}

static bool watch(struct trace *trace, const char *directory, uint32_t mask, const char *label)
{
    struct approach *approach = trace->approach;
    if (notify_subscribe(&approach->listener, directory, mask, label, (int)trace->goal))
        return true;
    if (errno == ENOENT || errno == ENOTDIR)
        approach->stale = true;
    else if (errno != EACCES)
        approach->blind = errno;
    return false;
}

/* A directory on the way is watched for its own fate only, which keeps a busy parent such as /tmp
 * from waking molt. */
static void visit(void *context, const struct route *route, const char *name,
                  const struct stat *found, bool last)
{
    struct trace *trace = context;
    struct approach *approach = trace->approach;
    AUTO_FREE char *path = entry_path(route->path, name);
    bool is_directory = found && S_ISDIR(found->st_mode),
         is_link = found && S_ISLNK(found->st_mode);
    bool is_file = last && trace->goal != TO_SOURCE && !is_link;
    if (is_directory)
        watch(trace, path, SELF_EVENTS, path);
    if ((!is_directory || last || trace->by_parents) &&
        !watch(trace, route->path, is_file ? FILE_EVENTS : NAME_EVENTS, path) && !is_directory &&
        errno == EACCES)
        approach->blind = EACCES;

    /* It may have changed between the look and the watch. */
    struct stat now;
    uint64_t stamp = found ? stamp_of(found) : 0;
    approach->stale |= lstat(path, &now) == 0 ? stamp != stamp_of(&now) : found && errno == ENOENT;
    approach->fingerprint = approach->fingerprint * 1000003 + stamp;
    if (is_file && trace->goal == TO_MODULE) {
        approach->complete = found;
        trace->goal = TO_FILE;
    }
}

static void begin(struct approach *approach)
{
    notify_unsubscribe(&approach->listener, NULL);
    replace_string(&approach->root, NULL);
    approach->stale = approach->complete = approach->remote = false;
    approach->fingerprint = 0;
    approach->blind = 0;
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
        trace->approach->blind = errno;
    }
    trace->approach->remote |= route->path && is_remote(route->fd);
    return found;
}

void approach_trace_source(struct approach *approach, const struct settings *settings)
{
    begin(approach);
    struct trace trace = {approach, .goal = TO_SOURCE};
    AUTO_ROUTE struct route route = {0};
    if (!trace_path(&trace, &route, settings->source) || route.leaf)
        return;
    approach->root = copy_string(route.path);
    approach->complete = !settings->lone;
    AUTO_FREE char *hold = entry_path(route.path, HOLD_FILE);
    trace.goal = TO_HOLD;
    watch(&trace, route.path, NAME_EVENTS, hold);
    if (settings->lone) {
        AUTO_LISTING struct listing listing = {0};
        AUTO_TROUBLE struct trouble trouble = {0};
        trace.goal = TO_MODULE;
        lone_list(settings, &route, &listing, &trouble);
    }
}

/* Watches the ways to what a pattern matches, and for new matches. With `next`, the matches are
 * directories in which that name is looked for. */
static void trace_pattern(struct approach *approach, const char *pattern, const char *next)
{
    bool wild = has_wildcard(pattern);
    if (wild) {
        AUTO_FREE char *parent = path_directory(pattern);
        trace_pattern(approach, parent, path_name(pattern));
    }
    glob_t matches = {0};
    glob(pattern, wild ? 0 : GLOB_NOCHECK, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        struct trace trace = {approach, .goal = next ? TO_SOURCE : TO_FILE};
        AUTO_ROUTE struct route route = {0};
        if (trace_path(&trace, &route, matches.gl_pathv[i]) && next && !route.leaf) {
            AUTO_FREE char *label = entry_path(route.path, next);
            trace.goal = TO_MATCHES;
            watch(&trace, route.path, FILE_EVENTS, label);
        }
    }
    globfree(&matches);
}

void approach_trace_files(struct approach *approach, const struct strings *patterns)
{
    begin(approach);
    approach->complete = true;
    EACH_STRING (pattern, patterns)
        trace_pattern(approach, pattern, NULL);
}

void approach_open(struct approach *approach, struct backlog *backlog)
{
    *approach = (struct approach){.backlog = backlog, .stale = true, .moved = true};
    listener_open(&approach->listener, hear, approach);
}

void approach_close(struct approach *approach)
{
    listener_close(&approach->listener);
    free(approach->root);
}
