#include "supervisor/libraries/plan.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "fs/file.h"
#include "fs/path.h"
#include "supervisor/libraries/elf.h"

enum {
    MOST_FILES = 256
};

struct planner {
    const char *source, *place;
    char *resolved; /* the source without links, once that was needed */
    bool siblings;
    struct strings seen;
    struct library_plan *plan;
};

/* An item of a run path, and what it should mean in the snapshot. */
struct redirect {
    char *directory;
    bool needs_help;
};

static void add_once(struct strings *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(list, text);
}

static struct spellings spell_source(struct planner *planner)
{
    if (!planner->resolved && !(planner->resolved = realpath(planner->source, NULL)))
        planner->resolved = copy_string(planner->source);
    return (struct spellings){planner->source, planner->resolved};
}

/* `origin` is the directory of the file, in the place. */
static struct redirect redirect(struct planner *planner, const char *origin, const char *item)
{
    const char *relative = after_origin(item);
    if (!relative && *item != '/')
        return (struct redirect){0};
    AUTO_FREE char *from_origin = relative ? format(".%s", relative) : NULL;
    AUTO_FREE char *as_loaded = path_collapsed(origin, relative ? from_origin : item);
    if (relative && path_below(as_loaded, planner->place))
        return (struct redirect){take_pointer(&as_loaded), false};

    struct spellings source = spell_source(planner);
    AUTO_FREE char *old_origin = path_join(source.resolved, path_below(origin, planner->place));
    AUTO_FREE char *meant = path_collapsed(old_origin, relative ? from_origin : item);
    const char *inside = path_in_source(&source, meant);
    if (inside)
        return (struct redirect){path_from(planner->place, inside), true};
    return (struct redirect){take_pointer(&meant), relative != NULL};
}

static void plan_file(struct planner *planner, const char *path);

/* Whether the library is in that directory. */
static bool try_directory(struct planner *planner, const struct redirect *where, const char *name)
{
    AUTO_FREE char *path = path_join(where->directory, name);
    if (access(path, F_OK) < 0)
        return false;
    if (where->needs_help)
        add_once(&planner->plan->directories, where->directory);
    plan_file(planner, path);
    return true;
}

static void plan_library(struct planner *planner, char *origin, const struct elf_needs *needs,
                         const char *name)
{
    EACH_STRING (item, &needs->run_path) {
        struct redirect where = redirect(planner, origin, item);
        AUTO_FREE char *directory = where.directory;
        if (!directory || !try_directory(planner, &where, name))
            continue;
        if (where.needs_help && needs->overriding && path_below(directory, planner->place)) {
            /* A bare name also serves a library with no soname, but a program's own DT_RPATH
             * would decide where it is found. */
            AUTO_FREE char *path = path_join(directory, name);
            add_once(&planner->plan->preload, planner->siblings ? name : path);
        }
        return;
    }
    if (planner->siblings && try_directory(planner, &(struct redirect){origin, true}, name))
        return;
    /* What the plan has so far serves the libraries' libraries too. */
    for (size_t i = 0; i < planner->plan->directories.count; i++)
        if (try_directory(planner, &(struct redirect){planner->plan->directories.items[i], false},
                          name))
            return;
}

/* The loader opens such a path whatever the plan says, but takes symbols from what is preloaded. */
static void plan_named_by_path(struct planner *planner, const char *origin, const char *name)
{
    struct redirect where = redirect(planner, origin, name);
    AUTO_FREE char *path = where.directory;
    if (!path || !path_below(path, planner->place) || access(path, F_OK) < 0)
        return;
    if (where.needs_help)
        add_once(&planner->plan->preload, path);
    plan_file(planner, path);
}

static void plan_file(struct planner *planner, const char *path)
{
    if (!path_below(path, planner->place) || planner->seen.count == MOST_FILES ||
        strings_contain(&planner->seen, path))
        return;
    strings_add(&planner->seen, path);
    AUTO_ELF_NEEDS struct elf_needs needs = {0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || !elf_read(fd, &needs))
        return;
    close_at(&fd);
    AUTO_FREE char *origin = path_directory(path);
    EACH_STRING (name, &needs.libraries) {
        if (strchr(name, '/'))
            plan_named_by_path(planner, origin, name);
        else
            plan_library(planner, origin, &needs, name);
    }
    /* For what it opens later, with dlopen. */
    EACH_STRING (item, &needs.run_path) {
        struct redirect where = redirect(planner, origin, item);
        AUTO_FREE char *directory = where.directory;
        if (where.needs_help)
            add_once(&planner->plan->directories, directory);
    }
}

void plan_libraries(const char *source, const char *place, const char *program, bool siblings,
                    struct library_plan *plan)
{
    *plan = (struct library_plan){0};
    AUTO_FREE char *root = path_collapsed("/", place);
    AUTO_FREE char *path = path_collapsed(root, program);
    struct planner planner = {.source = source, .place = root, .siblings = siblings, .plan = plan};
    plan_file(&planner, path);
    strings_free(&planner.seen);
    free(planner.resolved);
}
