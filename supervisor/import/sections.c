#include "supervisor/import/sections.h"

#include <ctype.h>
#include <ini.h>
#include <string.h>

#include "base/buffer.h"
#include "supervisor/config/saved.h"

static void *catalogue_find(const struct catalogue *catalogue, const char *name)
{
    const json_t *position = json_object_get(catalogue->index, name);
    return position ? catalogue->items[json_integer_value(position)] : NULL;
}

static void catalogue_add(struct catalogue *catalogue, const char *name, void *item)
{
    size_t position = catalogue->count++;
    catalogue->items = room_for_one_more(catalogue->items, position, sizeof(void *));
    catalogue->items[position] = item;
    if (!catalogue->index)
        catalogue->index = json_object();
    json_object_set_new_nocheck(catalogue->index, name, json_integer((json_int_t)position));
}

static void catalogue_free(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->count; i++)
        free(catalogue->items[i]);
    free(catalogue->items);
    json_decref(catalogue->index);
}

/* inih is fed line by line. That gives line numbers, and titles longer than it would keep, and
 * lets configparser's rule decide what continues a value: more indentation than its key has. */
struct feed {
    struct sections *sections;
    const char *file;
    char *rest;
    unsigned line;
    struct section *section;
    struct entry *entry; /* the one being read */
    struct buffer value;
    size_t indent; /* of its key */
    unsigned gap;  /* empty lines since */
    bool continues;
};

static char *in_lower_case(const char *text, size_t length)
{
    char *copy = copy_string(text);
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)tolower((unsigned char)copy[i]);
    return copy;
}

static void finish_entry(struct feed *feed)
{
    if (!feed->entry)
        return;
    free(feed->entry->value);
    feed->entry->value = buffer_take(&feed->value);
    feed->entry = NULL;
}

static void begin_section(struct feed *feed, const char *line)
{
    AUTO_FREE char *written = copy_bytes(line + 1, (size_t)(strrchr(line, ']') - line - 1));
    const char *trimmed = trim_blanks(written);
    AUTO_FREE char *title = in_lower_case(trimmed, strcspn(trimmed, ":"));
    feed->section = catalogue_find(&feed->sections->all, title);
    if (feed->section)
        return;
    feed->section = NEW(struct section);
    *feed->section =
        (struct section){.title = copy_string(title), .file = feed->file, .line = feed->line};
    catalogue_add(&feed->sections->all, title, feed->section);
}

static void cut_comment(char *line)
{
    char *at = strpbrk(line, ";#");
    while (at && at != line && !isspace((unsigned char)at[-1]))
        at = strpbrk(at + 1, ";#");
    if (at)
        *at = '\0';
}

static char *feed_line(char *room, int size, void *context)
{
    struct feed *feed = context;
    char *line = strsep(&feed->rest, "\n");
    if (!line)
        return NULL;
    feed->line++;
    size_t indent = strspn(line, " \t");
    feed->gap += !line[indent];
    cut_comment(line);
    line = trim_blanks(line);
    feed->continues = feed->entry && indent > feed->indent;
    if (*line && !feed->continues) {
        finish_entry(feed);
        feed->indent = indent;
        if (*line == '[' && strchr(line, ']'))
            begin_section(feed, line);
    }
    (void)snprintf(room, (size_t)size, "%s%s", feed->continues ? " " : "", line);
    return room;
}

static int take_line(void *context, const char *title, const char *name, const char *value)
{
    (void)title;
    struct feed *feed = context;
    if (!feed->section || !*name)
        return false;
    if (feed->continues) {
        for (unsigned i = 0; i <= feed->gap; i++)
            buffer_add_string(&feed->value, "\n");
    } else {
        AUTO_FREE char *key = in_lower_case(name, strlen(name));
        feed->entry = catalogue_find(&feed->section->entries, key);
        if (!feed->entry)
            catalogue_add(&feed->section->entries, key, feed->entry = NEW(struct entry));
        replace_string(&feed->entry->key, key);
        feed->entry->file = feed->file;
        feed->entry->line = feed->line;
    }
    feed->gap = 0;
    buffer_add_string(&feed->value, value);
    return true;
}

bool sections_read(struct sections *sections, const char *path, char **error)
{
    AUTO_FREE char *text = read_saved_text(path, path, error);
    if (!text)
        return false;
    strings_add(&sections->files, path);
    struct feed feed = {
        .sections = sections,
        .file = sections->files.items[sections->files.count - 1],
        .rest = text,
    };
    ini_use_stack = false;
    ini_allow_inline_comments = false;
    ini_stop_on_first_error = true;
    ini_initial_alloc = ini_max_line = (int)strlen(text) + 8;
    int wrong = ini_parse_stream(feed_line, &feed, take_line, &feed);
    finish_entry(&feed);
    if (wrong && !feed.section)
        return FAIL(error,
                    "%s:%u: expected a [section] of a supervisord file; a Procfile's name starts "
                    "or ends with \"Procfile\"",
                    path, feed.line);
    return !wrong || FAIL(error, "%s:%u: expected \"key = value\" or a [section]", path, feed.line);
}

void sections_free(struct sections *sections)
{
    for (size_t i = 0; i < sections->all.count; i++) {
        struct section *section = sections->all.items[i];
        for (size_t j = 0; j < section->entries.count; j++) {
            struct entry *entry = section->entries.items[j];
            free(entry->key);
            free(entry->value);
        }
        catalogue_free(&section->entries);
        free(section->title);
    }
    catalogue_free(&sections->all);
    strings_free(&sections->files);
}

struct section *take_section(const struct sections *sections, const char *title)
{
    struct section *section = catalogue_find(&sections->all, title);
    if (section)
        section->used = true;
    return section;
}

struct entry *take_entry(const struct sections *sections, const struct section *section,
                         const char *key)
{
    if (!section)
        return NULL;
    const struct section *inherited = take_section(sections, "default");
    struct entry *entry = catalogue_find(&section->entries, key);
    if (!entry && inherited)
        entry = catalogue_find(&inherited->entries, key);
    if (entry)
        entry->used = true;
    return entry;
}
