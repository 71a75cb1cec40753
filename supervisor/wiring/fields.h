/* The plain members of the core's structures, by name, for saving and resuming. A member that is
 * zero is not written; one that a record lacks is zero, and one that it has in excess is skipped.
 */
#pragma once

#include "base/json.h"

struct field {
    const char *name; /* NULL ends a table */
    size_t offset;
    enum {
        FIELD_FLAG,
        FIELD_INT, /* also an enumeration, which may only grow at its end, or unsigned */
        FIELD_LONG,
        FIELD_TEXT,
    } type;
};

extern const struct field app_fields[], app_io_fields[], generation_fields[],
    generation_io_fields[], domain_fields[], supervisor_fields[];

void fields_save(struct buffer *out, const struct field *fields, const void *object);
void fields_load(const json_t *saved, const struct field *fields, void *object);
