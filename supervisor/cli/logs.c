/* `molt logs`. It reads the files, so it needs no supervisor and cannot slow one. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/terminal.h"
#include "fs/file.h"
#include "supervisor/cli/connection.h"
#include "supervisor/cli/log_lines.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/verbs.h"

enum {
    USUAL_LINES = 100,
    /* While following: what one log may print before the others have their turn. */
    TURN_LINES = 4096,
    /* How often to look where inotify is not to be had. */
    LOOK_EVERY_MS = 250,
};

#define ALL_LINES UINT64_MAX

struct view {
    char *state_directory, *logs, *app_logs;
    const char *only; /* an app; NULL for all, and molt itself */
    struct strings apps;
    struct log_source *sources;
    bool *stirred; /* while following: which of them may have more */
    size_t count;
    struct log_style style;
    uint64_t to_skip;
    bool troubled;
};

static void view_free(struct view *view)
{
    for (size_t i = 0; i < view->count; i++) {
        log_reader_close(view->sources[i].reader);
        free(view->sources[i].app);
    }
    free(view->sources);
    free(view->stirred);
    strings_free(&view->apps);
    free(view->state_directory);
    free(view->logs);
    free(view->app_logs);
}

static void add_source(struct view *view, const char *app, const struct strings *entries,
                       uint64_t lines)
{
    AUTO_FREE char *path =
        app ? format("%s/%s.log", view->app_logs, app) : format("%s/molt.log", view->logs);
    struct log_reader *reader = log_reader_open(path, entries, &lines);
    view->sources = reallocate(view->sources, view->count + 1, sizeof *view->sources);
    view->stirred = reallocate(view->stirred, view->count + 1, sizeof *view->stirred);
    view->sources[view->count++] = (struct log_source){.app = copy_string(app),
                                                       .index = (unsigned)view->apps.count,
                                                       .reader = reader,
                                                       .allowance = lines};
    if (!app)
        return;
    strings_add(&view->apps, app);
    if (!view->only && strlen(app) > view->style.name_width)
        view->style.name_width = strlen(app);
}

/* Opens the logs that are not open yet, each at most `lines` before its end. */
static void find_sources(struct view *view, uint64_t lines)
{
    if (!view->only && !view->count) {
        AUTO_STRINGS struct strings own = {0};
        list_directory(view->logs, &own);
        add_source(view, NULL, &own, lines);
    }
    AUTO_STRINGS struct strings entries = {0};
    list_directory(view->app_logs, &entries);
    if (view->only && !view->count)
        add_source(view, view->only, &entries, lines);
    EACH_STRING (entry, &entries) {
        if (view->only || !has_suffix(entry, ".log"))
            continue;
        AUTO_FREE char *app = copy_bytes(entry, strlen(entry) - strlen(".log"));
        if (!strings_contain(&view->apps, app))
            add_source(view, app, &entries, lines);
    }
}

static void take_line(const struct log_source *source, void *context)
{
    struct view *view = context;
    if (view->to_skip)
        view->to_skip--;
    else
        print_log_line(source, &view->style);
}

static void print_sources(struct view *view)
{
    log_merge(view->sources, view->count, take_line, view);
    view->to_skip = 0;
    for (size_t i = 0; i < view->count; i++) {
        AUTO_FREE char *trouble = log_reader_trouble(view->sources[i].reader);
        if (trouble)
            view->troubled = complain(EXIT_FAILED, "%s", trouble) != EXIT_DONE;
    }
}

static void print_last(struct view *view, uint64_t lines)
{
    uint64_t found = 0;
    for (size_t i = 0; i < view->count; i++)
        found += view->sources[i].allowance;
    view->to_skip = found > lines ? found - lines : 0;
    print_sources(view);
}

/* True if there may be more. */
static bool print_news(struct view *view)
{
    for (size_t i = 0; i < view->count; i++)
        view->sources[i].allowance = view->stirred[i] ? TURN_LINES : 0;
    print_sources(view);
    bool more = false;
    for (size_t i = 0; i < view->count; i++)
        more |= view->stirred[i] &= !view->sources[i].allowance;
    return more;
}

/* An app may be called "molt" too; then both are looked at. */
static void stir(struct view *view, const char *file)
{
    for (size_t i = 0; i < view->count; i++) {
        const char *app = view->sources[i].app, *rest = after_prefix(file, app ? app : "molt");
        view->stirred[i] |= rest && *rest == '.';
    }
}

/* A directory that is missing is seen to come from the one above it. */
static bool watch_directories(const struct view *view, int inotify)
{
    const uint32_t names = IN_CREATE | IN_MOVED_TO | IN_DELETE_SELF, content = names | IN_MODIFY;
    return inotify_add_watch(inotify, view->state_directory, names) >= 0 &&
           (inotify_add_watch(inotify, view->logs, content) >= 0 || errno == ENOENT) &&
           (inotify_add_watch(inotify, view->app_logs, content) >= 0 || errno == ENOENT);
}

/* Whether anything happened but files growing. Those are stirred. */
static bool names_changed(struct view *view, int inotify)
{
    _Alignas(struct inotify_event) char events[16 * 1024];
    ssize_t got = read(inotify, events, sizeof events);
    for (ssize_t at = 0; at < got;) {
        const struct inotify_event *event = (const void *)(events + at);
        if (event->mask != IN_MODIFY)
            return true;
        stir(view, event->len ? event->name : "");
        at += (ssize_t)(sizeof *event + event->len);
    }
    return false;
}

/* Returns when nobody reads the output any more. */
static void follow(struct view *view)
{
    AUTO_CLOSE int inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    for (bool watched = false;;) {
        if (!watched || names_changed(view, inotify)) {
            watched = watch_directories(view, inotify);
            find_sources(view, ALL_LINES);
            for (size_t i = 0; i < view->count; i++)
                view->stirred[i] = true;
        }
        int patience = print_news(view) ? 0 : watched ? -1 : LOOK_EVERY_MS;
        struct pollfd waits[] = {{.fd = STDOUT_FILENO},
                                 {.fd = watched ? inotify : -1, .events = POLLIN}};
        if (fflush(stdout) != 0 || (poll(waits, COUNT(waits), patience) > 0 && waits[0].revents))
            return;
    }
}

/* An app that has said nothing has no file. Only a supervisor can tell it from a typo. */
static int explain_silence(const struct view *view)
{
    AUTO_FREE char *path = format("%s/%s.log", view->app_logs, view->only);
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return EXIT_DONE;
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    if (!client_connect(&client, view->state_directory))
        return complain(EXIT_FAILED, "there is no log of an app named \"%s\" in %s", view->only,
                        view->app_logs);
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", view->only);
    params_add(&params, "usage", "false");
    struct slice status;
    return ask(&client, NULL, "status", params.bytes, &status);
}

static bool parse_lines(const char *text, uint64_t *lines)
{
    long long number = USUAL_LINES;
    bool all = same_string(text, "all");
    if (text && !all && !parse_number(text, &number))
        return false;
    *lines = all ? ALL_LINES : (uint64_t)number;
    return true;
}

static int locate(struct view *view, const struct arguments *arguments)
{
    view->state_directory = meant_state_directory(arguments);
    if (!view->state_directory || access(view->state_directory, X_OK) < 0) {
        /* Then there is no reaching a supervisor either, and this says why. */
        AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
        int status = reach(&client, arguments);
        return status == EXIT_DONE ? EXIT_FAILED : status;
    }
    view->logs = format("%s/logs", view->state_directory);
    view->app_logs = format("%s/apps", view->logs);
    if (access(view->logs, R_OK | X_OK) < 0 && errno != ENOENT)
        return complain(EXIT_FAILED, "cannot read %s: %s", view->logs, strerror(errno));
    return EXIT_DONE;
}

/* Each log takes a descriptor, and there may be thousands. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int verb_logs(const struct arguments *arguments)
{
    __attribute__((cleanup(view_free))) struct view view = {
        .only = operand(arguments, 0),
        .style = {.json = has_flag(arguments, "json"), .coloured = wants_colour(STDOUT_FILENO)}};
    uint64_t lines;
    if (!parse_lines(flag_value(arguments, "lines"), &lines))
        return complain(EXIT_USAGE, "--lines takes a number or \"all\", not \"%s\"",
                        flag_value(arguments, "lines"));
    if (view.only && strchr(view.only, '/'))
        return complain(EXIT_USAGE, "\"%s\" is not an app's name", view.only);
    int status = locate(&view, arguments);
    if (status != EXIT_DONE)
        return status;

    static char output[64 << 10];
    setvbuf(stdout, output, _IOFBF, sizeof output);
    allow_many_files();
    find_sources(&view, lines);
    if (view.only && !view.sources[0].allowance && (status = explain_silence(&view)) != EXIT_DONE)
        return status;
    print_last(&view, lines);
    if (has_flag(arguments, "follow"))
        follow(&view);
    return view.troubled ? EXIT_FAILED : EXIT_DONE;
}
