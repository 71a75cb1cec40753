#include "supervisor/libraries/closure.h"

#include "fs/file.h"
#include "supervisor/libraries/elf.h"

enum {
    MOST_LIBRARIES = 256
};

static char *find_library(const struct strings *directories, const char *name)
{
    AUTO_STRINGS struct strings candidates = library_candidates(name, directories);
    struct stat status;
    EACH_STRING (path, &candidates)
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return path_from("/", path);
    return NULL;
}

/* False for an item that is relative, or has a variable other than a leading "$ORIGIN". */
static bool add_directories(struct strings *list, const struct strings *items, const char *origin)
{
    EACH_STRING (item, items) {
        AUTO_FREE char *directory = origin || *item == '/' ? expand_origin(origin, item) : NULL;
        if (!directory || strchr(item + 1, '$'))
            return false;
        strings_push(list, take_pointer(&directory));
    }
    return true;
}

bool closure_add(struct library_closure *closure, const char *path,
                 const struct strings *directories)
{
    AUTO_ELF_NEEDS struct elf_needs needs = {0};
    AUTO_FREE char *origin = path_directory(path);
    AUTO_STRINGS struct strings search_path = {0};
    if (!elf_read_path(path, &needs) || (needs.overriding && needs.run_path.count) ||
        !add_directories(&search_path, directories, NULL) ||
        !add_directories(&search_path, &needs.run_path, origin))
        return false;
    EACH_STRING (name, &needs.libraries) {
        if (strings_contain(&closure->seen, name))
            continue;
        if (strchr(name, '/') || closure->seen.count == MOST_LIBRARIES)
            return false;
        strings_add(&closure->seen, name);
        AUTO_FREE char *own = find_library(&search_path, name);
        if (own && !closure_add(closure, own, directories))
            return false;
        strings_add(own ? &closure->own : &closure->system, own ? own : name);
    }
    return true;
}

void closure_free(struct library_closure *closure)
{
    strings_free(&closure->system);
    strings_free(&closure->own);
    strings_free(&closure->seen);
}
