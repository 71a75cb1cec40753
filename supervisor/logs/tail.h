/* The last of a domain's output, kept to explain its end. */
#pragma once

#include "base/buffer.h"

void tail_add(struct buffer *tail, const char *bytes, size_t length);
/* The last few lines as printable text, with no newline at the end. */
NEVER_NULL char *tail_text(const struct buffer *tail);
