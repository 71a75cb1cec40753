#include "supervisor/libraries/plan.h"

#include "fs/file.h"
#include "supervisor/libraries/elf.h"

enum {
    MOST_FILES = 256
};

struct planner {
    const struct source_paths *source;
    const char *run_directory;
    bool siblings;
    struct strings seen;
    struct library_plan *plan;
};

/* What a path that a file in `origin` names should mean in the snapshot, or NULL. `*needs_help`
 * says whether the loader would take it for something else. */
static char *redirect(struct planner *planner, const char *origin, const char *path,
                      bool *needs_help)
{
    bool relative = *path != '/';
    *needs_help = false;
    AUTO_FREE char *from_origin = expand_origin(".", path);
    if (!from_origin)
        return NULL;
    AUTO_FREE char *as_loaded = path_collapsed(origin, from_origin);
    if (relative && path_below(as_loaded, planner->run_directory))
        return take_pointer(&as_loaded);

    AUTO_FREE char *old_origin =
        path_join(planner->source->resolved, path_below(origin, planner->run_directory));
    AUTO_FREE char *meant = path_collapsed(old_origin, from_origin);
    const char *inside = path_in_source(planner->source, meant);
    *needs_help = inside || relative;
    return inside ? path_from(planner->run_directory, inside) : take_pointer(&meant);
}

/* Plans for one library, and returns where it will be found, or NULL. The caller frees that. */
static char *plan_library(struct planner *planner, const char *origin,
                          const struct elf_needs *needs, const char *name)
{
    struct library_plan *plan = planner->plan;
    bool by_path = strchr(name, '/'), needs_help;
    AUTO_STRINGS struct strings candidates = library_candidates(name, &needs->run_path);
    EACH_STRING (candidate, &candidates) {
        AUTO_FREE char *path = redirect(planner, origin, candidate, &needs_help);
        if (!path || access(path, F_OK) < 0)
            continue;
        AUTO_FREE char *directory = path_directory(path);
        if (needs_help && !by_path)
            strings_add_once(&plan->directories, directory);
        /* The loader opens such a path whatever the plan says, but takes symbols from what is
         * preloaded. A bare name also serves a library with no soname, but a program's own
         * DT_RPATH would decide where it is found. */
        if (needs_help && (by_path || needs->overriding) &&
            path_below(path, planner->run_directory))
            strings_add_once(&plan->preload, planner->siblings && !by_path ? name : path);
        return take_pointer(&path);
    }
    if (by_path)
        return NULL;
    AUTO_FREE char *sibling = path_join(origin, name);
    if (planner->siblings && access(sibling, F_OK) == 0) {
        strings_add_once(&plan->directories, origin);
        return take_pointer(&sibling);
    }
    /* What the plan has so far serves the libraries' libraries too. */
    AUTO_STRINGS struct strings planned = library_candidates(name, &plan->directories);
    EACH_STRING (path, &planned)
        if (access(path, F_OK) == 0)
            return copy_string(path);
    return NULL;
}

static void plan_file(struct planner *planner, const char *path)
{
    if (!path_below(path, planner->run_directory) || planner->seen.count == MOST_FILES ||
        strings_contain(&planner->seen, path))
        return;
    strings_add(&planner->seen, path);
    AUTO_ELF_NEEDS struct elf_needs needs = {0};
    if (!elf_read_path(path, &needs))
        return;
    AUTO_FREE char *origin = path_directory(path);
    EACH_STRING (name, &needs.libraries) {
        AUTO_FREE char *library = plan_library(planner, origin, &needs, name);
        if (library)
            plan_file(planner, library);
    }
    /* For what it opens later, with dlopen. */
    EACH_STRING (item, &needs.run_path) {
        bool needs_help;
        AUTO_FREE char *directory = redirect(planner, origin, item, &needs_help);
        if (needs_help)
            strings_add_once(&planner->plan->directories, directory);
    }
}

void plan_libraries(const struct source_paths *source, const char *run_directory,
                    const char *program, bool siblings, struct library_plan *plan)
{
    *plan = (struct library_plan){0};
    AUTO_FREE char *root = path_collapsed("/", run_directory);
    AUTO_FREE char *path = path_collapsed(root, program);
    struct planner planner = {
        .source = source, .run_directory = root, .siblings = siblings, .plan = plan};
    plan_file(&planner, path);
    strings_free(&planner.seen);
}
