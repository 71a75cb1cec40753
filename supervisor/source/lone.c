#include "supervisor/source/lone.h"

#include <errno.h>
#include <string.h>

#include "fs/file.h"
#include "fs/path.h"
#include "fs/tree.h"
#include "supervisor/libraries/elf.h"
#include "supervisor/source/acl.h"

enum {
    MOST_NAMES = 2000
};

struct closure {
    const struct route *directory;
    struct spellings source;
    struct listing *listing;
    struct copy_error *error;
    struct strings tried;
};

static bool add_file(struct closure *closure, const char *path, bool required);

/* Appends where `path` lies in the source, if it does. */
static void add_if_inside(const struct closure *closure, struct strings *list, const char *from,
                          const char *path)
{
    const char *relative = after_origin(path);
    if (!relative && *path != '/')
        return;
    AUTO_FREE char *whole =
        relative ? format("%s/%s/..%s", closure->source.resolved, from, relative) : NULL;
    AUTO_FREE char *collapsed = path_collapsed("/", whole ? whole : path);
    const char *inside = path_in_source(&closure->source, collapsed);
    if (inside && !strings_contain(list, inside))
        strings_add(list, inside);
}

static bool add_library(struct closure *closure, const char *from, const struct elf_needs *needs,
                        const char *name)
{
    AUTO_STRINGS struct strings candidates = {0};
    if (strchr(name, '/')) {
        add_if_inside(closure, &candidates, from, name);
    } else {
        EACH_STRING (item, &needs->run_path) {
            AUTO_FREE char *path = path_join(item, name);
            add_if_inside(closure, &candidates, from, path);
        }
        AUTO_FREE char *beside = path_join("$ORIGIN", name);
        AUTO_FREE char *on_top = path_join(closure->source.resolved, name);
        add_if_inside(closure, &candidates, from, beside);
        add_if_inside(closure, &candidates, from, on_top);
    }
    EACH_STRING (path, &candidates) {
        if (*path && !add_file(closure, path, false))
            return false;
        if (listing_find(closure->listing, path))
            break;
    }
    return true;
}

static bool add_file(struct closure *closure, const char *path, bool required)
{
    if (strings_contain(&closure->tried, path))
        return true;
    if (closure->tried.count == MOST_NAMES)
        return FAIL_COPY(closure->error, "the module needs more than %d libraries", MOST_NAMES);
    strings_add(&closure->tried, path);
    AUTO_ROUTE struct route route = {0};
    AUTO_CLOSE int fd = route_branch(&route, closure->directory, path) ? route_open(&route) : -1;
    if (fd < 0 && errno == ESTALE)
        return fail_unsettled(closure->error, path);
    if (fd < 0 && !required && (errno == ENOENT || errno == ENOTDIR || errno == EISDIR))
        return true;
    if (fd < 0) {
        AUTO_FREE char *whole = path_join(closure->source.given, path);
        return fail_to(closure->error, "read", whole);
    }
    entry_describe(listing_put(closure->listing, copy_string(path)), &route.last);

    /* What is no module is copied all the same: loading it says best what is wrong. */
    AUTO_ELF_NEEDS struct elf_needs needs = {0};
    elf_read(fd, &needs);
    close_at(&fd);
    route_free(&route);
    EACH_STRING (name, &needs.libraries)
        if (!add_library(closure, path, &needs, name))
            return false;
    return true;
}

bool lone_list(const struct settings *settings, const struct route *directory,
               struct listing *listing, struct copy_error *error)
{
    struct listing_entry *root = listing_append(listing, copy_bytes("", 0));
    entry_describe(root, &directory->directory);
    AUTO_CLOSE int fd = open_directory(directory->fd, "");
    root->detail = fd < 0 ? NULL : acl_read(fd);
    struct closure closure = {.directory = directory,
                              .source = {settings->source, directory->path},
                              .listing = listing,
                              .error = error};
    AUTO_FREE char *module = path_from(".", settings->module);
    AUTO_FREE char *shipped = shipped_name(settings);
    bool listed = add_file(&closure, module, true) && add_file(&closure, shipped, false) &&
                  (!settings->manager || add_file(&closure, settings->manager, true));
    strings_free(&closure.tried);
    return listed;
}
