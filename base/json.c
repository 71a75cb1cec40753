#include "base/json.h"

json_t *json_bytes(const char *text)
{
    AUTO_BUFFER struct buffer json = {0};
    add_bytes_member(&json, NULL, text);
    return json_loadb(json.bytes, json.length, JSON_DECODE_ANY, NULL);
}

char *json_bytes_value(const json_t *value)
{
    const json_t *bytes = json_object_get(value, "bytes");
    if (!json_is_array(bytes))
        return copy_string(json_string_value(value));
    char *text = allocate(json_array_size(bytes) + 1, 1);
    for (size_t i = 0; i < json_array_size(bytes); i++)
        text[i] = (char)json_integer_value(json_array_get(bytes, i));
    return text;
}

json_t *json_from_strings(const struct strings *list)
{
    json_t *array = json_array();
    EACH_STRING (item, list)
        json_array_append_new(array, json_bytes(item));
    return array;
}

struct strings json_to_strings(const json_t *array)
{
    struct strings list = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        char *item = json_bytes_value(json_array_get(array, i));
        if (item)
            strings_push(&list, item);
    }
    return list;
}

const char *string_member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

json_int_t integer_member(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

bool flag_member(const json_t *object, const char *name)
{
    const json_t *member = json_object_get(object, name);
    return json_is_true(member);
}

static int add_piece(const char *bytes, size_t length, void *out)
{
    buffer_add(out, bytes, length);
    return 0;
}

void add_json_member(struct buffer *out, const char *name, const json_t *value)
{
    if (!value)
        return;
    begin_member(out, name);
    if (json_dump_callback(value, add_piece, out, JSON_COMPACT | JSON_ENCODE_ANY) < 0)
        abort();
}

char *json_line(const json_t *value)
{
    struct buffer line = {0};
    add_json_member(&line, NULL, value);
    return buffer_take(&line);
}
