/* The way to write JSON: straight to text.
 *
 * Each function appends a member to the object that is open, with the comma that it needs. With a
 * NULL name it appends an item to the array that is open, or begins an empty buffer. */
#pragma once

#include "base/buffer.h"
#include "base/strings.h"

/* The caller appends the value. */
void begin_member(struct buffer *out, const char *name);

/* A buffer in which an object is open. */
struct buffer new_object(void);
/* Closes that object, and gives the buffer's text. */
const char *finish_object(struct buffer *out);

void open_object(struct buffer *out, const char *name);
void close_object(struct buffer *out);
void open_array(struct buffer *out, const char *name);
void close_array(struct buffer *out);

/* `json` is a whole value. */
void add_raw_member(struct buffer *out, const char *name, const char *json);
/* NULL, and an id of 0, are null. */
void add_text_member(struct buffer *out, const char *name, const char *text);
void add_id_member(struct buffer *out, const char *name, uint64_t id);
/* NULL adds nothing. */
void add_optional_text_member(struct buffer *out, const char *name, const char *text);
void add_texts_member(struct buffer *out, const char *name, const struct strings *texts);
/* These give the same bytes back through json_bytes_value, UTF-8 or not. */
void add_bytes_member(struct buffer *out, const char *name, const char *text);
void add_byte_strings_member(struct buffer *out, const char *name, const struct strings *texts);
void add_number_member(struct buffer *out, const char *name, int64_t number);
void add_flag_member(struct buffer *out, const char *name, bool flag);
