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
bool elf_read(int fd, struct elf_needs *needs);
bool elf_read_path(const char *path, struct elf_needs *needs);
void elf_needs_free(struct elf_needs *needs);

/* The paths at which the loader looks for a library, in order, with any "$ORIGIN" left in. */
struct strings library_candidates(const char *name, const struct strings *search_path);
/* `origin` is the directory of the file that names `path`. NULL if the path depends on the working
 * directory; otherwise the caller frees it. */
char *expand_origin(const char *origin, const char *path);
