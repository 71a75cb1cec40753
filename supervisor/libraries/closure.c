#include "supervisor/libraries/closure.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "fs/file.h"
#include "supervisor/libraries/elf.h"

enum {
    MOST_LIBRARIES = 256
};

static char *find_library(const struct strings *directories, const char *name)
{
    EACH_STRING (directory, directories) {
        AUTO_FREE char *path = path_from(directory, name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return take_pointer(&path);
    }
    return NULL;
}

static bool add_directories(struct strings *list, const struct strings *items, const char *origin)
{
    EACH_STRING (item, items) {
        const char *relative = origin ? after_origin(item) : NULL;
        if (strchr(relative ? relative : item, '$') || (!relative && *item != '/'))
            return false;
        strings_push(list, format("%s%s", relative ? origin : item, relative ? relative : ""));
    }
    return true;
}

bool closure_add(struct library_closure *closure, const char *path,
                 const struct strings *directories)
{
    AUTO_ELF_NEEDS struct elf_needs needs = {0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    AUTO_FREE char *origin = path_directory(path);
    AUTO_STRINGS struct strings places = {0};
    if (fd < 0 || !elf_read(fd, &needs) || (needs.overriding && needs.run_path.count) ||
        !add_directories(&places, directories, NULL) ||
        !add_directories(&places, &needs.run_path, origin))
        return false;
    close_at(&fd);
    EACH_STRING (name, &needs.libraries) {
        if (strings_contain(&closure->seen, name))
            continue;
        if (strchr(name, '/') || closure->seen.count == MOST_LIBRARIES)
            return false;
        strings_add(&closure->seen, name);
        AUTO_FREE char *own = find_library(&places, name);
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
