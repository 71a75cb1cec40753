#include "base/members.h"

#include <inttypes.h>

#include "base/text.h"

void begin_member(struct buffer *out, const char *name)
{
    if (out->length && !strchr("{[", out->bytes[out->length - 1]))
        buffer_add_string(out, ",");
    if (name) {
        add_json_string(out, name, strlen(name));
        buffer_add_string(out, ":");
    }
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

struct buffer new_object(void)
{
    struct buffer out = {0};
    open_object(&out, NULL);
    return out;
}

const char *finish_object(struct buffer *out)
{
    close_object(out);
    return out->bytes;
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

void add_optional_text_member(struct buffer *out, const char *name, const char *text)
{
    if (text)
        add_text_member(out, name, text);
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
    if (!text || is_utf8(text)) {
        add_text_member(out, name, text);
        return;
    }
    open_object(out, name);
    open_array(out, "bytes");
    for (; *text; text++)
        add_number_member(out, NULL, (unsigned char)*text);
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
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    add_raw_member(out, name, digits);
}

void add_flag_member(struct buffer *out, const char *name, bool flag)
{
    add_raw_member(out, name, flag ? "true" : "false");
}
