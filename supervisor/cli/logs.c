/* `molt logs`. It reads the files, so it needs no supervisor and cannot slow one. */
#include <poll.h>
#include <sys/inotify.h>
#include <sys/resource.h>

#include "base/terminal.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "supervisor/cli/cli.h"
#include "supervisor/logs/lines.h"
#include "supervisor/logs/merge.h"

enum {
    USUAL_LINES = 100,
    /* While following: what one log may print before the others have their turn. */
    TURN_LINES = 4096,
    /* How often to look where inotify is not to be had. */
    LOOK_EVERY_MS = 250,
};

#define ALL_LINES UINT64_MAX

struct log_view {
    char *state_directory, *logs, *app_logs;
    const char *only; /* an app; NULL for all, and molt itself */
    struct strings apps;
    struct log_source *sources;
    /* While following: which may have more. Reading all of 100 takes seven times the CPU time. */
    bool *changed;
    size_t count;
    bool json, coloured;
    size_t name_width; /* 0 for no column of names */
    uint64_t to_skip;
    bool failed;
};

struct printed_line {
    const char *time; /* not terminated; NULL if there is none */
    json_int_t domain;
    const char *text;
    size_t length;
    json_t *parsed;
};

/* An app that logs without timestamps may print JSON of its own, which is only text. */
static bool read_json_record(const struct log_source *source, struct printed_line *record)
{
    if (source->line.bytes[0] != '{' || !source->app)
        return false;
    record->parsed = json_loadb(source->line.bytes, source->line.length, JSON_ALLOW_NUL, NULL);
    const json_t *text = json_object_get(record->parsed, "line");
    if (!json_is_string(text) || !same_string(string_member(record->parsed, "app"), source->app))
        return false;
    const char *time = string_member(record->parsed, "time");
    record->time = time && starts_with_timestamp(time, strlen(time)) ? time : NULL;
    record->domain = integer_member(record->parsed, "domain");
    record->text = json_string_value(text);
    record->length = json_string_length(text);
    return true;
}

static void read_text_record(const struct log_line *line, struct printed_line *record)
{
    bool timed =
        starts_with_timestamp(line->bytes, line->length) && line->bytes[TIMESTAMP_LENGTH] == ' ';
    size_t skipped = timed ? TIMESTAMP_LENGTH + 1 : 0;
    record->time = timed ? line->bytes : NULL;
    record->text = line->bytes + skipped;
    record->length = without_return(record->text, line->length - skipped);
}

static void add_as_json(struct buffer *out, const char *app, const struct printed_line *record)
{
    open_object(out, NULL);
    AUTO_FREE char *time = record->time ? copy_bytes(record->time, TIMESTAMP_LENGTH) : NULL;
    add_text_member(out, "time", time);
    add_text_member(out, "app", app);
    if (record->domain)
        add_number_member(out, "domain", record->domain);
    begin_member(out, "line");
    add_json_string(out, record->text, record->length);
    close_object(out);
}

static void add_as_text(struct buffer *out, const struct log_source *source,
                        const struct printed_line *record, const struct log_view *view)
{
    if (source->app && view->name_width)
        add_name_column(out, source->app, view->name_width, source->index, view->coloured);
    if (record->time) {
        buffer_add(out, record->time, TIMESTAMP_LENGTH);
        buffer_add_string(out, " ");
    }
    add_printable(out, record->text, record->length, view->coloured);
    buffer_add_string(out, "\n");
}

static void take_line(const struct log_source *source, void *context)
{
    struct log_view *view = context;
    if (view->to_skip) {
        view->to_skip--;
        return;
    }
    struct printed_line record = {0};
    if (!read_json_record(source, &record))
        read_text_record(&source->line, &record);
    AUTO_BUFFER struct buffer out = {0};
    if (view->json) {
        add_as_json(&out, source->app, &record);
        print_json((struct slice){out.bytes, out.length});
    } else {
        add_as_text(&out, source, &record, view);
        print_buffer(&out);
    }
    json_decref(record.parsed);
}

static void add_source(struct log_view *view, const char *app, const struct strings *entries,
                       uint64_t lines)
{
    AUTO_FREE char *path =
        app ? format("%s/%s.log", view->app_logs, app) : format("%s/molt.log", view->logs);
    struct log_reader *reader = log_reader_open(path, entries, &lines);
    view->sources = reallocate(view->sources, view->count + 1, sizeof *view->sources);
    view->changed = reallocate(view->changed, view->count + 1, sizeof *view->changed);
    view->sources[view->count++] = (struct log_source){.app = copy_string(app),
                                                       .index = (unsigned)view->apps.count,
                                                       .reader = reader,
                                                       .allowance = lines};
    if (!app)
        return;
    strings_add(&view->apps, app);
    if (!view->only && strlen(app) > view->name_width)
        view->name_width = strlen(app);
}

/* Opens the logs that are not open yet, each at most `lines` before its end. */
static void find_sources(struct log_view *view, uint64_t lines)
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

static void print_sources(struct log_view *view)
{
    log_merge(view->sources, view->count, take_line, view);
    view->to_skip = 0;
    for (size_t i = 0; i < view->count; i++) {
        AUTO_FREE char *error = log_reader_error(view->sources[i].reader);
        if (error)
            complain("%s", error);
        view->failed |= error != NULL;
    }
}

static void print_last(struct log_view *view, uint64_t lines)
{
    uint64_t found = 0;
    for (size_t i = 0; i < view->count; i++)
        found += view->sources[i].allowance;
    view->to_skip = found > lines ? found - lines : 0;
    print_sources(view);
}

/* True if there may be more. */
static bool print_new_lines(struct log_view *view)
{
    for (size_t i = 0; i < view->count; i++)
        view->sources[i].allowance = view->changed[i] ? TURN_LINES : 0;
    print_sources(view);
    bool more = false;
    for (size_t i = 0; i < view->count; i++)
        more |= view->changed[i] &= !view->sources[i].allowance;
    return more;
}

/* An app may be called "molt" too; then both are looked at. */
static void mark_changed(struct log_view *view, const char *file)
{
    for (size_t i = 0; i < view->count; i++) {
        const char *app = view->sources[i].app, *rest = after_prefix(file, app ? app : "molt");
        view->changed[i] |= rest && *rest == '.';
    }
}

/* A directory that is missing is seen to come from the one above it. */
static bool watch_directories(const struct log_view *view, int inotify)
{
    const uint32_t names = IN_CREATE | IN_MOVED_TO | IN_DELETE_SELF, content = names | IN_MODIFY;
    return inotify_add_watch(inotify, view->state_directory, names) >= 0 &&
           (inotify_add_watch(inotify, view->logs, content) >= 0 || errno == ENOENT) &&
           (inotify_add_watch(inotify, view->app_logs, content) >= 0 || errno == ENOENT);
}

/* Whether anything happened but files growing. Those are marked as changed. */
static bool names_changed(struct log_view *view, int inotify)
{
    _Alignas(struct inotify_event) char events[16 * 1024];
    ssize_t got = read(inotify, events, sizeof events);
    for (ssize_t at = 0; at < got;) {
        const struct inotify_event *event = (const void *)(events + at);
        if (event->mask != IN_MODIFY)
            return true;
        mark_changed(view, event->len ? event->name : "");
        at += (ssize_t)(sizeof *event + event->len);
    }
    return false;
}

/* Returns when nobody reads the output any more. */
static void follow(struct log_view *view)
{
    AUTO_CLOSE int inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    for (bool watched = false;;) {
        if (!watched || names_changed(view, inotify)) {
            watched = watch_directories(view, inotify);
            find_sources(view, ALL_LINES);
            for (size_t i = 0; i < view->count; i++)
                view->changed[i] = true;
        }
        int wait_ms = print_new_lines(view) ? 0 : watched ? -1 : LOOK_EVERY_MS;
        struct pollfd waits[] = {{.fd = STDOUT_FILENO},
                                 {.fd = watched ? inotify : -1, .events = POLLIN}};
        if (fflush(stdout) != 0 || (poll(waits, COUNT(waits), wait_ms) > 0 && waits[0].revents))
            return;
    }
}

/* An app that has said nothing has no file. Only a supervisor can tell it from a typo. */
static void check_app_exists(const struct log_view *view, const struct arguments *arguments)
{
    AUTO_FREE char *path = format("%s/%s.log", view->app_logs, view->only);
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return;
    if (!client_connect(&connection, view->state_directory))
        quit(EXIT_FAILED, "there is no log of an app named \"%s\" in %s", view->only,
             view->app_logs);
    struct buffer params = params_about(view->only);
    add_flag_member(&params, "usage", false);
    ask(arguments, "status", params);
    client_close(&connection);
}

static uint64_t lines_wanted(const char *text)
{
    uint64_t number = USUAL_LINES;
    if (same_string(text, "all"))
        return ALL_LINES;
    if (text && !parse_unsigned(text, 10, INT64_MAX, &number))
        quit(EXIT_USAGE, "--lines takes a number or \"all\", not \"%s\"", text);
    return number;
}

static void locate(struct log_view *view, const struct arguments *arguments)
{
    view->state_directory = meant_state_directory(arguments);
    /* Then there is no reaching a supervisor either, and this says why. */
    if (!view->state_directory || access(view->state_directory, X_OK) < 0)
        reach(arguments);
    view->logs = format("%s/logs", view->state_directory);
    view->app_logs = format("%s/apps", view->logs);
    if (access(view->logs, R_OK | X_OK) < 0 && errno != ENOENT)
        quit(EXIT_FAILED, "cannot read %s: %m", view->logs);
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
    static struct log_view view; /* its logs stay open until the program ends */
    view.only = operand(arguments, 0);
    view.json = has_flag(arguments, "json");
    view.coloured = wants_colour(STDOUT_FILENO);
    uint64_t lines = lines_wanted(flag_value(arguments, "lines"));
    if (view.only && strchr(view.only, '/'))
        quit(EXIT_USAGE, "\"%s\" is not an app's name", view.only);
    locate(&view, arguments);
    allow_many_files();
    find_sources(&view, lines);
    if (view.only && !view.sources[0].allowance)
        check_app_exists(&view, arguments);
    print_last(&view, lines);
    if (has_flag(arguments, "follow"))
        follow(&view);
    return view.failed ? EXIT_FAILED : EXIT_DONE;
}
