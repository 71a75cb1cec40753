#include <inttypes.h>

#include "base/text.h"
#include "base/timestamp.h"
#include "supervisor/logs/own_log.h"
#include "supervisor/logs/writing.h"

enum {
    /* Short lines grow manyfold with what goes around them, so they are written in batches. */
    BATCH = 256 * 1024
};

struct app_log {
    char *name;
    unsigned colour;
    struct log_file file;
    uint64_t reported; /* of the dropped lines */
};

/* Shared by all logs. */
static struct buffer batch;

struct app_log *app_log_open(const char *directory, const char *name,
                             const struct log_settings *settings)
{
    struct app_log *log = NEW(struct app_log);
    log->name = copy_string(name);
    log->colour = console_add_app(name);
    log_file_init(&log->file, directory, name, settings);
    return log;
}

void app_log_configure(struct app_log *log, const struct log_settings *settings)
{
    log->file.settings = *settings;
}

uint64_t app_log_dropped(const struct app_log *log)
{
    return log->file.dropped;
}

static void report_drops(struct app_log *log)
{
    uint64_t count = log->file.dropped - log->reported;
    if (count)
        own_log(SEVERITY_WARNING, log->name, "dropped %" PRIu64 " log line%s: %s", count,
                count == 1 ? "" : "s", strerror(log->file.cause));
    log->reported = log->file.dropped;
}

void app_log_close(struct app_log *log)
{
    report_drops(log);
    log_file_close(&log->file);
    free(log->name);
    free(log);
}

static void store(struct app_log *log, const char *lines, size_t length)
{
    bool was_working = log->reported == log->file.dropped;
    if (log_file_write(&log->file, lines, length))
        report_drops(log);
    else if (was_working)
        own_log(SEVERITY_WARNING, log->name, "cannot write %s: %s; dropping lines until it works",
                log->file.path, strerror(log->file.cause));
}

/* What goes in front of each line that was read just now. */
static void add_opening(struct buffer *out, const struct app_log *log, uint64_t domain)
{
    if (log->file.settings.format == LOG_TEXT) {
        buffer_add_string(out, timestamp_now().text);
        buffer_add_string(out, " ");
        return;
    }
    open_object(out, NULL);
    if (log->file.settings.timestamps)
        add_text_member(out, "time", timestamp_now().text);
    add_text_member(out, "app", log->name);
    add_number_member(out, "domain", (int64_t)domain);
    begin_member(out, "line");
}

void app_log_write(struct app_log *log, uint64_t domain, const char *lines, size_t length)
{
    bool json = log->file.settings.format == LOG_JSON;
    if (!json && !log->file.settings.timestamps) {
        store(log, lines, length);
        return;
    }
    AUTO_BUFFER struct buffer opening = {0};
    add_opening(&opening, log, domain);
    for (size_t at = 0; at < length;) {
        size_t line = line_length(lines + at, length - at);
        buffer_add(&batch, opening.bytes, opening.length);
        if (json) {
            add_json_string(&batch, lines + at, without_return(lines + at, line));
            buffer_add(&batch, "}\n", 2);
        } else {
            buffer_add(&batch, lines + at, line + 1);
        }
        at += line + 1;
        if (batch.length >= BATCH || at >= length) {
            store(log, batch.bytes, batch.length);
            batch.length = 0;
        }
    }
}

void app_log_show(const struct app_log *log, const char *lines, size_t length)
{
    if (console_show(log->name, log->colour, lines, length))
        own_log(SEVERITY_WARNING, NULL,
                "standard output is not being read; until it is, apps' lines go only to files");
}
