/* An app's domain data: keys with JSON values, kept as the text that they came as.
 *
 * The file is a log with a line for each write. A torn last line is a write that was never
 * acknowledged, and is ignored. */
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
/* `changes` has the same form, with null to remove a key. Whether they would fit the limits. */
bool data_has_room(const struct data *data, json_t *changes, char **error);
/* All or none, and in the file on return. With `regardless`, they count even if that fails, and
 * reach the file with the next write that succeeds. */
bool data_write(struct data *data, json_t *changes, bool regardless, char **error);
