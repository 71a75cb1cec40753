/* Settings that ship inside the source. Whoever deploys writes them, so they can only say what the
 * app's own code could do anyway. */
#include "fs/tree.h"
#include "supervisor/config/internal.h"

enum {
    LARGEST_KB = 64
};

static bool take_values(const struct config_document *document, struct settings *shipped,
                        char **error)
{
    AUTO_BLOCK struct key_block block = {0};
    AUTO_MISTAKE struct config_mistake mistake = {0};
    if (!document_block(document, config_root_setting(&document->tree), &block, error))
        return false;
    const char *name;
    json_t *value;
    json_object_foreach (block.values, name, value)
        if (!same_string(name, "data") && !same_string(name, "probe_path"))
            return REFUSE(&mistake, name,
                          "%s cannot ship with the source; only data and probe_path can", name) ||
                   block_blame(&block, &mistake, error);
    return decode(app_keys, block.values, shipped, &mistake) ||
           block_blame(&block, &mistake, error);
}

bool shipped_read(const struct settings *settings, const char *root, struct shipped *shipped,
                  struct failure *failure)
{
    *shipped = (struct shipped){0};
    AUTO_FREE char *name = shipped_name(settings);
    AUTO_FREE char *path = path_from(root, name);
    struct stat status;
    if (lstat(path, &status) < 0)
        return true;
    /* A root supervisor must not be led by a link to a file that the source's owner cannot read. */
    AUTO_CLOSE int source = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd = source < 0 ? -1 : open_beneath(source, name, O_PATH | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return FAIL_BECAUSE(failure, errno, "cannot read %s: %s", name,
                            errno == EXDEV ? "it is a link out of the source" : strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_KB << 10)
        return FAIL_BECAUSE(failure, 0, "%s must be a file of at most %d kB", name, LARGEST_KB);

    AUTO_FREE char *opened = format("/proc/self/fd/%d", fd);
    AUTO_DOCUMENT struct config_document document;
    struct settings *values = settings_retain(NEW(struct settings));
    bool taken = document_open(&document, opened, name, &failure->text) &&
                 take_values(&document, values, &failure->text);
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
