/* Settings that ship inside the source. Whoever deploys writes them, so they can only say what the
 * app's own code could do anyway. */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/config/config.h"
#include "supervisor/config/decode.h"
#include "supervisor/config/document.h"

enum {
    LARGEST_KB = 64
};

/* A root supervisor must not be led by a link to a file that the source's owner cannot read. */
static int open_beneath(const char *root, const char *name)
{
    AUTO_CLOSE int directory = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_BENEATH};
    return directory < 0 ? -1 : (int)syscall(SYS_openat2, directory, name, &how, sizeof how);
}

static bool take_values(const struct document *document, struct settings *shipped, char **error)
{
    AUTO_LAYER struct layer layer = {0};
    AUTO_FAULT struct fault fault = {0};
    if (!document_whole(document, &layer, error))
        return false;
    const char *name;
    json_t *value;
    json_object_foreach (layer.values, name, value)
        if (!same_string(name, "data") && !same_string(name, "probe_path"))
            return REFUSE(&fault, name,
                          "%s cannot ship with the source; only data and probe_path can", name) ||
                   layer_blame(&layer, &fault, error);
    return decode(app_keys, layer.values, shipped, &fault) || layer_blame(&layer, &fault, error);
}

bool shipped_read(const struct settings *settings, const char *root, struct shipped *shipped,
                  char **error)
{
    *shipped = (struct shipped){0};
    AUTO_FREE char *name = shipped_name(settings);
    AUTO_FREE char *path = path_from(root, name);
    struct stat status;
    if (lstat(path, &status) < 0)
        return true;
    AUTO_CLOSE int fd = open_beneath(root, name);
    if (fd < 0 || fstat(fd, &status) < 0)
        return FAIL(error, "cannot read %s: %s", name,
                    errno == EXDEV ? "it is a link out of the source" : strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_KB << 10)
        return FAIL(error, "%s must be a file of at most %d kB", name, LARGEST_KB);

    AUTO_FREE char *opened = format("/proc/self/fd/%d", fd);
    struct document *document = document_open_as(opened, name, error);
    if (!document)
        return false;
    struct settings *values = settings_hold(NEW(struct settings));
    bool taken = take_values(document, values, error);
    document_close(document);
    AUTO_FREE char *home = path_directory(path);
    shipped->data = take_pointer(&values->data);
    EACH_STRING (directory, &values->probe_path)
        strings_push(&shipped->probe_path, path_from(home, directory));
    settings_drop(values);
    return taken;
}

void shipped_free(struct shipped *shipped)
{
    free(shipped->data);
    strings_free(&shipped->probe_path);
}
