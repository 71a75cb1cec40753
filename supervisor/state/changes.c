#include "supervisor/state/changes.h"

#include "ipc/message.h"

/* Values go into answers as they are, so one that someone has edited must still be JSON. */
static bool is_sound(json_t *changes)
{
    const char *key;
    const json_t *value;
    AUTO_FREE char *error = NULL;
    json_object_foreach (changes, key, value)
        if (json_is_string(value) && !value_check(slice_of(json_string_value(value)), &error))
            return false;
    return true;
}

json_t *changes_fold(const struct buffer *log)
{
    json_t *sum = json_object();
    size_t start = 0;
    for (const char *end;
         start < log->length && (end = memchr(log->bytes + start, '\n', log->length - start));) {
        size_t length = (size_t)(end - log->bytes) - start;
        AUTO_JSON json_t *changes = json_loadb(log->bytes + start, length, 0, NULL);
        if (is_sound(changes))
            json_object_update(sum, changes);
        start += length + 1;
    }
    return sum;
}

struct buffer changes_line(json_t *changes)
{
    struct buffer line = new_object();
    const char *key;
    const json_t *value;
    json_object_foreach (changes, key, value)
        add_text_member(&line, key, json_string_value(value));
    close_object(&line);
    buffer_add_string(&line, "\n");
    return line;
}
