/* The files of page/, which the build embeds. */
#pragma once

#include <stddef.h>

struct page_file {
    const char *path; /* NULL ends the table */
    const char *type;
    const char *bytes;
    size_t length;
};

extern const struct page_file page_files[];
