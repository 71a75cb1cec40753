#include "base/install.h"

#include "base/file.h"

char *installed_program(const char *name)
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *bin = path_directory(self ? self : "/usr/bin/molt");
    AUTO_FREE char *prefix = path_directory(bin);
    AUTO_FREE char *relative = format("libexec/molt/%s", name);
    return path_from(prefix, relative);
}
