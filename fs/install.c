#include "fs/install.h"

#include "fs/file.h"

#define HELPERS "/libexec/molt"

char *installed_program(const char *name)
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *directory = path_directory(self ? self : "/usr/bin/molt");
    AUTO_FREE char *prefix = has_suffix(directory, HELPERS)
                                 ? copy_bytes(directory, strlen(directory) - strlen(HELPERS))
                                 : path_directory(directory);
    AUTO_FREE char *path =
        format("%s%s/%s", prefix, same_string(name, "molt") ? "/bin" : HELPERS, name);
    return path_from("/", path);
}
