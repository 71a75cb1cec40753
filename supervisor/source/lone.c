#include "supervisor/source/lone.h"

#include "fs/tree.h"
#include "supervisor/libraries/elf.h"
#include "supervisor/source/acl.h"

enum {
    MOST_NAMES = 2000
};

struct lone_search {
    const struct route *directory;
    struct source_paths source;
    struct listing *listing;
    struct copy_error *error;
    struct strings tried;
};

static bool add_file(struct lone_search *search, const char *path, bool required);

/* Adds the first of the places where the library may be that lies in the source, and has it. */
static bool add_library(struct lone_search *search, const char *origin,
                        const struct strings *search_path, const char *name)
{
    AUTO_STRINGS struct strings candidates = library_candidates(name, search_path);
    EACH_STRING (candidate, &candidates) {
        AUTO_FREE char *whole = expand_origin(origin, candidate);
        AUTO_FREE char *collapsed = whole ? path_collapsed("/", whole) : NULL;
        const char *path = collapsed ? path_in_source(&search->source, collapsed) : NULL;
        if (path && *path && !add_file(search, path, false))
            return false;
        if (path && listing_find(search->listing, path))
            break;
    }
    return true;
}

static bool add_file(struct lone_search *search, const char *path, bool required)
{
    if (strings_contain(&search->tried, path))
        return true;
    if (search->tried.count == MOST_NAMES)
        return FAIL_COPY(search->error, "the module needs more than %d libraries", MOST_NAMES);
    strings_add(&search->tried, path);
    AUTO_ROUTE struct route route = {0};
    AUTO_CLOSE int fd = route_branch(&route, search->directory, path) ? route_open(&route) : -1;
    if (fd < 0 && errno == ESTALE)
        return fail_unsettled(search->error, path);
    if (fd < 0 && !required && (errno == ENOENT || errno == ENOTDIR || errno == EISDIR))
        return true;
    if (fd < 0) {
        AUTO_FREE char *whole = path_join(search->source.given, path);
        return fail_to(search->error, "read", whole);
    }
    entry_describe(listing_put(search->listing, copy_string(path)), &route.last);

    /* What is no module is copied all the same: loading it says best what is wrong. */
    AUTO_ELF_NEEDS struct elf_needs needs = {0};
    elf_read(fd, &needs);
    close_at(&fd);
    route_free(&route);
    AUTO_FREE char *origin = format("%s/%s/..", search->source.resolved, path);
    strings_add(&needs.run_path, "$ORIGIN");
    strings_add(&needs.run_path, search->source.resolved);
    EACH_STRING (name, &needs.libraries)
        if (!add_library(search, origin, &needs.run_path, name))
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
    struct lone_search search = {.directory = directory,
                                 .source = {settings->source, directory->path},
                                 .listing = listing,
                                 .error = error};
    AUTO_FREE char *module = path_from(".", settings->module);
    AUTO_FREE char *shipped = shipped_name(settings);
    bool listed = add_file(&search, module, true) && add_file(&search, shipped, false) &&
                  (!settings->manager || add_file(&search, settings->manager, true));
    strings_free(&search.tried);
    return listed;
}
