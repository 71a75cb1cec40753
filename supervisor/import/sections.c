/* INI files as Python's configparser reads them for supervisord: later files and repeated sections
 * add to earlier ones, and every section inherits from [DEFAULT]. */
#include <ctype.h>
#include <ini.h>

#include "supervisor/config/text_file.h"
#include "supervisor/import/internal.h"

static void *named_list_find(const struct named_list *named_list, const char *name)
{
    const json_t *position = json_object_get(named_list->index, name);
    return position ? named_list->items[json_integer_value(position)] : NULL;
}

static void named_list_add(struct named_list *named_list, const char *name, void *item)
{
    size_t position = named_list->count++;
    named_list->items = room_for_one_more(named_list->items, position, sizeof(void *));
    named_list->items[position] = item;
    if (!named_list->index)
        named_list->index = json_object();
    json_object_set_new_nocheck(named_list->index, name, json_integer((json_int_t)position));
}

static void named_list_free(struct named_list *named_list)
{
    for (size_t i = 0; i < named_list->count; i++)
        free(named_list->items[i]);
    free(named_list->items);
    json_decref(named_list->index);
}

/* inih is fed line by line. That gives line numbers, and titles longer than it would keep, and
 * lets configparser's rule decide what continues a value: more indentation than its key has. */
struct ini_parser {
    struct ini_files *sections;
    const char *file;
    char *rest;
    unsigned line;
    struct ini_section *section;
    struct ini_option *option; /* the one being read */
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

static void finish_option(struct ini_parser *parser)
{
    if (!parser->option)
        return;
    free(parser->option->value);
    parser->option->value = buffer_take(&parser->value);
    parser->option = NULL;
}

static void begin_section(struct ini_parser *parser, const char *line)
{
    AUTO_FREE char *written = copy_bytes(line + 1, (size_t)(strrchr(line, ']') - line - 1));
    const char *trimmed = trim_blanks(written);
    AUTO_FREE char *title = in_lower_case(trimmed, strcspn(trimmed, ":"));
    parser->section = named_list_find(&parser->sections->all, title);
    if (parser->section)
        return;
    parser->section = NEW(struct ini_section);
    *parser->section = (struct ini_section){
        .title = copy_string(title), .file = parser->file, .line = parser->line};
    named_list_add(&parser->sections->all, title, parser->section);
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
    struct ini_parser *parser = context;
    char *line = strsep(&parser->rest, "\n");
    if (!line)
        return NULL;
    parser->line++;
    size_t indent = strspn(line, " \t");
    parser->gap += !line[indent];
    cut_comment(line);
    line = trim_blanks(line);
    parser->continues = parser->option && indent > parser->indent;
    if (*line && !parser->continues) {
        finish_option(parser);
        parser->indent = indent;
        if (*line == '[' && strchr(line, ']'))
            begin_section(parser, line);
    }
    (void)snprintf(room, (size_t)size, "%s%s", parser->continues ? " " : "", line);
    return room;
}

static int take_line(void *context, const char *title, const char *name, const char *value)
{
    (void)title;
    struct ini_parser *parser = context;
    if (!parser->section || !*name)
        return false;
    if (parser->continues) {
        for (unsigned i = 0; i <= parser->gap; i++)
            buffer_add_string(&parser->value, "\n");
    } else {
        AUTO_FREE char *key = in_lower_case(name, strlen(name));
        parser->option = named_list_find(&parser->section->options, key);
        if (!parser->option)
            named_list_add(&parser->section->options, key, parser->option = NEW(struct ini_option));
        replace_string(&parser->option->key, key);
        parser->option->file = parser->file;
        parser->option->line = parser->line;
    }
    parser->gap = 0;
    buffer_add_string(&parser->value, value);
    return true;
}

bool sections_read(struct ini_files *sections, const char *path, char **error)
{
    AUTO_FREE char *text = read_text_file(path, path, error);
    if (!text)
        return false;
    strings_add(&sections->files, path);
    struct ini_parser parser = {
        .sections = sections,
        .file = sections->files.items[sections->files.count - 1],
        .rest = text,
    };
    ini_use_stack = false;
    ini_allow_inline_comments = false;
    ini_stop_on_first_error = true;
    ini_initial_alloc = ini_max_line = (int)strlen(text) + 8;
    int wrong = ini_parse_stream(feed_line, &parser, take_line, &parser);
    finish_option(&parser);
    if (wrong && !parser.section)
        return FAIL(error,
                    "%s:%u: expected a [section] of a supervisord file; a Procfile's name starts "
                    "or ends with \"Procfile\"",
                    path, parser.line);
    return !wrong ||
           FAIL(error, "%s:%u: expected \"key = value\" or a [section]", path, parser.line);
}

void sections_free(struct ini_files *sections)
{
    for (size_t i = 0; i < sections->all.count; i++) {
        struct ini_section *section = sections->all.items[i];
        for (size_t j = 0; j < section->options.count; j++) {
            struct ini_option *option = section->options.items[j];
            free(option->key);
            free(option->value);
        }
        named_list_free(&section->options);
        free(section->title);
    }
    named_list_free(&sections->all);
    strings_free(&sections->files);
}

struct ini_section *take_section(const struct ini_files *sections, const char *title)
{
    struct ini_section *section = named_list_find(&sections->all, title);
    if (section)
        section->used = true;
    return section;
}

struct ini_option *take_option(const struct ini_files *sections, const struct ini_section *section,
                               const char *key)
{
    if (!section)
        return NULL;
    const struct ini_section *inherited = take_section(sections, "default");
    struct ini_option *option = named_list_find(&section->options, key);
    if (!option && inherited)
        option = named_list_find(&inherited->options, key);
    if (option)
        option->used = true;
    return option;
}
