/* An ELF file as it lies on disk. Nothing here but image_check uses the heap, so a crash report
 * may use the rest. */
#pragma once

#include "base/memory.h"

struct image {
    const char *bytes;
    size_t size;
};

/* Leaves the cause in errno. */
bool image_map(struct image *image, const char *path);
void image_unmap(struct image *image);
/* The function at `address`, as the file counts addresses, or NULL. */
const char *image_function(const struct image *image, uintptr_t address, uintptr_t *offset);

/* Whether `path` is a whole library for this machine. The loader's own messages mislead here, and
 * it meets a truncated file with SIGBUS. */
bool image_check(const char *path, char **error);
