#include "supervisor/state/changes.h"

#include <string.h>

#include "ipc/message.h"

enum {
    SLACK = 128 << 10
};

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

char *changes_line(const json_t *changes)
{
    struct buffer line = {0};
    add_json_member(&line, NULL, changes);
    buffer_add_string(&line, "\n");
    return buffer_take(&line);
}

int64_t changes_weight(const char *key, const json_t *value)
{
    return json_is_string(value) ? (int64_t)(strlen(key) + json_string_length(value)) : 0;
}

bool changes_bloated(size_t length, size_t compact)
{
    return length > 2 * compact + SLACK;
}
