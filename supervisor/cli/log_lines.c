#include "supervisor/cli/log_lines.h"

#include <string.h>

#include "base/json.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "supervisor/cli/output.h"
#include "supervisor/logs/lines.h"

struct record {
    const char *time; /* not terminated; NULL if there is none */
    json_int_t domain;
    const char *text;
    size_t length;
    json_t *parsed;
};

/* An app that logs without timestamps may print JSON of its own, which is only text. */
static bool read_json_record(const struct log_source *source, struct record *record)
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

static void read_text_record(const struct log_line *line, struct record *record)
{
    bool timed =
        starts_with_timestamp(line->bytes, line->length) && line->bytes[TIMESTAMP_LENGTH] == ' ';
    size_t skipped = timed ? TIMESTAMP_LENGTH + 1 : 0;
    record->time = timed ? line->bytes : NULL;
    record->text = line->bytes + skipped;
    record->length = without_return(record->text, line->length - skipped);
}

static void add_as_json(struct buffer *out, const char *app, const struct record *record)
{
    open_object(out, NULL);
    if (record->time) {
        begin_member(out, "time");
        add_json_string(out, record->time, TIMESTAMP_LENGTH);
    } else {
        add_text_member(out, "time", NULL);
    }
    add_text_member(out, "app", app);
    if (record->domain)
        add_number_member(out, "domain", record->domain);
    begin_member(out, "line");
    add_json_string(out, record->text, record->length);
    close_object(out);
}

static void add_as_text(struct buffer *out, const struct log_source *source,
                        const struct record *record, const struct log_style *style)
{
    if (source->app && style->name_width)
        add_name_column(out, source->app, style->name_width, source->index, style->coloured);
    if (record->time) {
        buffer_add(out, record->time, TIMESTAMP_LENGTH);
        buffer_add_string(out, " ");
    }
    add_printable(out, record->text, record->length, style->coloured);
    buffer_add_string(out, "\n");
}

void print_log_line(const struct log_source *source, const struct log_style *style)
{
    struct record record = {0};
    if (!read_json_record(source, &record))
        read_text_record(&source->line, &record);
    static struct buffer out;
    out.length = 0;
    if (style->json) {
        add_as_json(&out, source->app, &record);
        print_json((struct slice){out.bytes, out.length});
    } else {
        add_as_text(&out, source, &record, style);
        print_buffer(&out);
    }
    json_decref(record.parsed);
}
