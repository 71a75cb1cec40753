#include "base/strings.h"

#include <ctype.h>

#include "base/buffer.h"

void strings_push(struct strings *list, char *text)
{
    list->items = room_for_one_more(list->items, list->count + 1, sizeof(char *));
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strings_add(struct strings *list, const char *text)
{
    strings_push(list, copy_string(text));
}

void strings_add_once(struct strings *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(list, text);
}

void strings_remove(struct strings *list, size_t index)
{
    free(list->items[index]);
    memmove(list->items + index, list->items + index + 1, (list->count-- - index) * sizeof(char *));
}

size_t strings_find(const struct strings *list, const char *text)
{
    size_t index = 0;
    while (index < list->count && !same_string(list->items[index], text))
        index++;
    return index;
}

bool strings_contain(const struct strings *list, const char *text)
{
    return strings_find(list, text) < list->count;
}

bool strings_equal(const struct strings *a, const struct strings *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!same_string(a->items[i], b->items[i]))
            return false;
    return true;
}

char *strings_join(const struct strings *list, const char *separator)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        buffer_add_string(&joined, i ? separator : "");
        buffer_add_string(&joined, list->items[i]);
    }
    return buffer_take(&joined);
}

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strings){0};
}

bool same_string(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *after_prefix(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

char *safe_name(const char *text, int longest)
{
    char *name = format("%.*s", longest, text);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr(".-", *at)))
            *at = '_';
    return name;
}

char *trim_blanks(char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}
