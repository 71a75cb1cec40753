/* log4c is set up by its API alone: log4c_init would obey a log4crc in the working directory.
 * Entries go to the category "molt.console", which passes them on to "molt" and its file. */
#include "supervisor/logs/own_log.h"

#include <log4c.h>

#include "base/text.h"
#include "base/timestamp.h"
#include "supervisor/logs/writing.h"

static const struct log_level {
    const char *name;
    int priority;
    const char *journal_prefix;
    const char *colour;
} levels[] = {
    [SEVERITY_DEBUG] = {"debug", LOG4C_PRIORITY_DEBUG, "<7>", "2"},
    [SEVERITY_INFO] = {"info", LOG4C_PRIORITY_INFO, "<6>", "1"},
    [SEVERITY_WARNING] = {"warning", LOG4C_PRIORITY_WARN, "<4>", "1;33"},
    [SEVERITY_ERROR] = {"error", LOG4C_PRIORITY_ERROR, "<3>", "1;31"},
};

/* What rides along with a log4c event. */
struct own_log_entry {
    const struct log_level *level;
    const char *app;
    struct label time;
};

static log4c_category_t *category;
static struct log_file file;

static void add_heading(struct buffer *out, const struct own_log_entry *entry,
                        enum console_kind kind)
{
    if (kind == CONSOLE_JOURNAL)
        buffer_add_string(out, entry->level->journal_prefix);
    else if (kind == CONSOLE_COLOUR)
        buffer_format(out, "\033[2m%s\033[0m \033[%sm%s\033[0m ", entry->time.text,
                      entry->level->colour, entry->level->name);
    else
        buffer_format(out, "%s %s ", entry->time.text, entry->level->name);
    if (entry->app) {
        add_printable(out, entry->app, strlen(entry->app), false);
        buffer_add_string(out, ": ");
    }
}

/* Only an entry's first line starts at the margin. */
static void add_entry(struct buffer *out, const log4c_logging_event_t *event,
                      enum console_kind kind)
{
    const struct own_log_entry *entry = event->evt_loc->loc_data;
    add_heading(out, entry, kind);
    const char *text = event->evt_msg;
    for (size_t at = 0, length = strlen(text);;) {
        size_t line = line_length(text + at, length - at);
        add_printable(out, text + at, without_return(text + at, line), false);
        buffer_add_string(out, "\n");
        at += line + 1;
        if (at >= length)
            return;
        buffer_add_string(out, kind == CONSOLE_JOURNAL ? entry->level->journal_prefix : "");
        buffer_add_string(out, "    > ");
    }
}

static int append_to_file(log4c_appender_t *appender, const log4c_logging_event_t *event)
{
    (void)appender;
    AUTO_BUFFER struct buffer lines = {0};
    add_entry(&lines, event, CONSOLE_PLAIN);
    if (file.path)
        log_file_write(&file, lines.bytes, lines.length);
    return 0;
}

static int append_to_console(log4c_appender_t *appender, const log4c_logging_event_t *event)
{
    (void)appender;
    AUTO_BUFFER struct buffer lines = {0};
    add_entry(&lines, event, console_own_kind());
    console_say(lines.bytes, lines.length);
    return 0;
}

static const log4c_appender_type_t to_file = {"molt", .append = append_to_file};
static const log4c_appender_type_t to_console = {"molt.console", .append = append_to_console};

/* Makes an appender, which lays entries out itself, and the category of the same name. */
static log4c_category_t *set_up(const log4c_appender_type_t *type)
{
    log4c_appender_t *appender = log4c_appender_get(type->name);
    log4c_appender_set_type(appender, type);
    log4c_appender_set_layout(appender, NULL);
    log4c_category_t *made = log4c_category_get(type->name);
    log4c_category_set_appender(made, appender);
    return made;
}

/* What is logged before own_log_open still reaches standard error. */
static log4c_category_t *entries(void)
{
    if (!category) {
        console_open(false);
        log4c_category_set_additivity(set_up(&to_file), false);
        category = set_up(&to_console);
        log4c_category_set_priority(category, levels[SEVERITY_INFO].priority);
    }
    return category;
}

void own_log_open(const char *directory, bool show_apps)
{
    static const struct log_settings settings = {.size = (uint64_t)10 << 20, .keep = 5};
    entries();
    console_open(show_apps);
    log_file_init(&file, directory, "molt", &settings);
}

void own_log_set_level(const char *level)
{
    for (size_t i = 0; i < COUNT(levels); i++)
        if (same_string(levels[i].name, level))
            log4c_category_set_priority(entries(), levels[i].priority);
}

void own_log(enum severity severity, const char *app, const char *text, ...)
{
    int cause = errno;
    const struct log_level *level = &levels[severity];
    if (log4c_category_is_priority_enabled(entries(), level->priority)) {
        struct own_log_entry entry = {.level = level, .app = app, .time = timestamp_now()};
        const log4c_location_info_t location = LOG4C_LOCATION_INFO_INITIALIZER(&entry);
        AUTO_FREE char *message = FORMAT_REST(text);
        log4c_category_log_locinfo(category, &location, level->priority, "%s", message);
    }
    errno = cause;
}

void own_log_close(millis patience)
{
    if (file.path)
        log_file_close(&file);
    console_flush(patience);
}
