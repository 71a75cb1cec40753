#include "supervisor/process/maps.h"

static void add_amount(const char *line, const char *label, uint64_t *total)
{
    if (after_prefix(line, label))
        *total += strtoull(strchr(line, ':') + 1, NULL, 10) * 1024;
}

/* "7f1c0e228000-7f1c0e37d000 r-xp 00026000 fe:01 1311 /usr/lib/libc.so.6" */
static void add_library(const char *line, const char *program, struct strings *libraries)
{
    const char *rights = strchr(line, ' '), *path = strchr(line, '/');
    if (rights && path && after_prefix(rights, " r-x") && !same_string(path, program) &&
        !strings_contain(libraries, path))
        strings_add(libraries, path);
}

bool maps_read(pid_t pid, struct maps *maps)
{
    *maps = (struct maps){0};
    AUTO_FREE char *path = format("/proc/%d/smaps", pid);
    AUTO_FREE char *link = format("/proc/%d/exe", pid);
    AUTO_FREE char *program = realpath(link, NULL);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        add_library(line, program, &maps->libraries);
        add_amount(line, "Private_Clean:", &maps->private_bytes);
        add_amount(line, "Private_Dirty:", &maps->private_bytes);
        add_amount(line, "Shared_Clean:", &maps->shared_bytes);
        add_amount(line, "Shared_Dirty:", &maps->shared_bytes);
        add_amount(line, "Pss:", &maps->proportional_bytes);
    }
    fclose(file);
    return true;
}
