/* A lone module's source. */
#include "supervisor/libraries/elf.h"
#include "supervisor/source/acl.h"
#include "supervisor/source/reader.h"

enum {
    MOST_NAMES = 2000
};

static bool add_file(struct source_reader *source, struct strings *tried, const char *path,
                     bool required);

/* Adds the first of the places where the library may be that lies in the source, and has it. */
static bool add_library(struct source_reader *source, struct strings *tried, const char *origin,
                        const struct strings *search_path, const char *name)
{
    AUTO_STRINGS struct strings candidates = library_candidates(name, search_path);
    EACH_STRING (candidate, &candidates) {
        AUTO_FREE char *whole = expand_origin(origin, candidate);
        AUTO_FREE char *collapsed = whole ? path_collapsed("/", whole) : NULL;
        const char *path = collapsed ? path_in_source(&source->paths, collapsed) : NULL;
        if (path && *path && !add_file(source, tried, path, false))
            return false;
        if (path && listing_find(&source->listing, path))
            break;
    }
    return true;
}

static bool add_file(struct source_reader *source, struct strings *tried, const char *path,
                     bool required)
{
    if (strings_contain(tried, path))
        return true;
    if (tried->count == MOST_NAMES)
        return FAIL_COPY(source->task, "the module needs more than %d libraries", MOST_NAMES);
    strings_add(tried, path);
    AUTO_ROUTE struct route route = {0};
    AUTO_CLOSE int fd = route_branch(&route, &source->route, path) ? route_open(&route) : -1;
    if (fd < 0 && errno == ESTALE)
        return fail_unsettled(source->task, path);
    if (fd < 0 && !required && (errno == ENOENT || errno == ENOTDIR || errno == EISDIR))
        return true;
    if (fd < 0) {
        AUTO_FREE char *whole = path_join(source->paths.given, path);
        return fail_to(source->task, "read", whole);
    }
    entry_describe(listing_put(&source->listing, copy_string(path)), &route.last);

    /* What is no module is copied all the same: loading it says best what is wrong. */
    AUTO_ELF_NEEDS struct elf_needs needs = {0};
    elf_read(fd, &needs);
    close_at(&fd);
    route_free(&route);
    AUTO_FREE char *origin = format("%s/%s/..", source->paths.resolved, path);
    strings_add(&needs.run_path, "$ORIGIN");
    strings_add(&needs.run_path, source->paths.resolved);
    EACH_STRING (name, &needs.libraries)
        if (!add_library(source, tried, origin, &needs.run_path, name))
            return false;
    return true;
}

bool lone_list(struct source_reader *source)
{
    const struct settings *settings = source->settings;
    struct listing_entry *root = listing_append(&source->listing, copy_bytes("", 0));
    entry_describe(root, &source->route.directory);
    AUTO_CLOSE int fd = open_directory(source->route.fd, "");
    root->detail = fd < 0 ? NULL : acl_read(fd);
    AUTO_STRINGS struct strings tried = {0};
    AUTO_FREE char *module = path_from(".", settings->module);
    AUTO_FREE char *shipped = shipped_name(settings);
    return add_file(source, &tried, module, true) && add_file(source, &tried, shipped, false) &&
           (!settings->manager || add_file(source, &tried, settings->manager, true));
}
