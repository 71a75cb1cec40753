/* The plain members of a structure, saved and loaded by a table. Each has a key of its own, so a
 * member can be renamed or moved while what was saved goes on loading. A member that is zero is not
 * written; a key that is missing loads as zero, and one that is unknown is skipped. */
#pragma once

#include "base/json.h"

struct saved_field {
    const char *key; /* NULL ends a table */
    size_t offset;
    enum {
        FIELD_FLAG,
        FIELD_INT, /* also unsigned, or an enumeration */
        FIELD_LONG,
        FIELD_TEXT,
    } type;
};

#define FIELD_TYPE(member)                                                                         \
    _Generic(member, bool: FIELD_FLAG, char *: FIELD_TEXT, int: FIELD_INT, unsigned: FIELD_INT,    \
             int64_t: FIELD_LONG, uint64_t: FIELD_LONG)
#define FIELD(key, type, member)                                                                   \
    {                                                                                              \
        key, offsetof(struct type, member), FIELD_TYPE(((struct type *)NULL)->member)              \
    }

void fields_save(struct buffer *out, const struct saved_field *fields, const void *object);
void fields_load(const json_t *saved, const struct saved_field *fields, void *object);
