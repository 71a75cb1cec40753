/* An app's domain data: keys with JSON values, kept as the text that they came as. The file is an
 * append_log with a line of changes for each write.
 *
 * *Changes* are an object whose members are strings of JSON text, or null to remove the key. */
#pragma once

#include "base/json.h"

enum {
    DATA_KEY_LIMIT = 1024,
    DATA_LIMIT = 8 << 20, /* bytes of keys and values together */
};

struct data;

struct data *data_open(const char *path, char **error);
void data_close(struct data *data);
/* An object of strings that hold JSON text. Borrowed. */
const json_t *data_values(const struct data *data);
/* How much `changes` would add to it, once `earlier`, which may be NULL, had been written. */
int64_t data_growth(const struct data *data, const json_t *earlier, json_t *changes);
bool data_has_room(const struct data *data, int64_t growth, char **error);
/* All or none, and in the file on return. With `regardless`, they count even if that fails, and
 * reach the file with the next write that succeeds. */
bool data_write(struct data *data, json_t *changes, bool regardless, char **error);
