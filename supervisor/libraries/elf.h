/* What an ELF file asks of the dynamic loader. The file may be cut short, or hostile. */
#pragma once

#include "base/strings.h"

struct elf_needs {
    struct strings libraries;
    struct strings run_path; /* as written, "$ORIGIN" included */
    bool overriding;         /* a DT_RPATH, which comes before LD_LIBRARY_PATH */
};

#define AUTO_ELF_NEEDS __attribute__((cleanup(elf_needs_free)))

/* False for anything but a dynamic ELF file of this machine's word size and byte order. */
bool elf_parse(const void *bytes, size_t length, struct elf_needs *needs);
/* Reads only the few pieces that it needs. */
bool elf_read(int fd, struct elf_needs *needs);
void elf_needs_free(struct elf_needs *needs);

/* What follows "$ORIGIN" in an item of a run path, or NULL if it does not start so. */
const char *after_origin(const char *item);
