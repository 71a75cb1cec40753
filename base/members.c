#include "base/members.h"

#include <string.h>

#include "base/text.h"

void begin_member(struct buffer *out, const char *name)
{
    const char *last = out->length ? &out->bytes[out->length - 1] : "{";
    bool follows = *last != '{' && *last != '[';
    size_t length = name ? strlen(name) : 0;
    char *start = buffer_reserve(out, length + strlen(",\"\":")), *at = start;
    if (follows)
        *at++ = ',';
    if (name) {
        *at++ = '"';
        at = stpcpy(mempcpy(at, name, length), "\":");
    }
    buffer_grew(out, (size_t)(at - start));
}

void add_raw_member(struct buffer *out, const char *name, const char *json)
{
    begin_member(out, name);
    buffer_add_string(out, json);
}

void open_object(struct buffer *out, const char *name)
{
    add_raw_member(out, name, "{");
}

void close_object(struct buffer *out)
{
    buffer_add_string(out, "}");
}

void open_array(struct buffer *out, const char *name)
{
    add_raw_member(out, name, "[");
}

void close_array(struct buffer *out)
{
    buffer_add_string(out, "]");
}

void add_text_member(struct buffer *out, const char *name, const char *text)
{
    begin_member(out, name);
    if (text)
        add_json_string(out, text, strlen(text));
    else
        buffer_add_string(out, "null");
}

void add_id_member(struct buffer *out, const char *name, uint64_t id)
{
    if (id)
        add_number_member(out, name, (int64_t)id);
    else
        add_text_member(out, name, NULL);
}

void add_texts_member(struct buffer *out, const char *name, const struct strings *texts)
{
    open_array(out, name);
    EACH_STRING (text, texts)
        add_text_member(out, NULL, text);
    close_array(out);
}

/* What is not UTF-8 travels as {"bytes": [numbers]}. */
void add_bytes_member(struct buffer *out, const char *name, const char *text)
{
    size_t length = text ? strlen(text) : 0, valid = 0;
    for (size_t step; valid < length && (step = utf8_length(text + valid, length - valid));)
        valid += step;
    if (valid == length) {
        add_text_member(out, name, text);
        return;
    }
    open_object(out, name);
    open_array(out, "bytes");
    for (size_t i = 0; i < length; i++)
        add_number_member(out, NULL, (unsigned char)text[i]);
    close_array(out);
    close_object(out);
}

void add_byte_strings_member(struct buffer *out, const char *name, const struct strings *texts)
{
    open_array(out, name);
    EACH_STRING (text, texts)
        add_bytes_member(out, NULL, text);
    close_array(out);
}

void add_number_member(struct buffer *out, const char *name, int64_t number)
{
    add_raw_member(out, name, number < 0 ? "-" : "");
    add_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void add_flag_member(struct buffer *out, const char *name, bool flag)
{
    add_raw_member(out, name, flag ? "true" : "false");
}
