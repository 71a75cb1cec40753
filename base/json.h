/* What molt adds to jansson, which reads JSON and holds trees of values. members.h writes it. */
#pragma once

#include <jansson.h>

#include "base/members.h"

#define AUTO_JSON __attribute__((cleanup(json_decrefp)))

/* A string that gives the same bytes back through json_bytes_value, UTF-8 or not, for paths and
 * settings that molt stores. Null for NULL. */
json_t *json_bytes(const char *text);
/* The caller frees it. NULL unless `value` came from json_bytes or is a plain string. */
char *json_bytes_value(const json_t *value);
json_t *json_from_strings(const struct strings *list);
struct strings json_to_strings(const json_t *array);

/* Members of an object; NULL, 0 or false where one is missing or of another type. */
const char *string_member(const json_t *object, const char *name);
json_int_t integer_member(const json_t *object, const char *name);
bool flag_member(const json_t *object, const char *name);

/* On one line. The caller frees it. */
NEVER_NULL char *json_line(const json_t *value);
/* As in members.h, but NULL adds nothing. */
void add_json_member(struct buffer *out, const char *name, const json_t *value);
