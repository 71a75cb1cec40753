/* Finding libraries, symbols and resources. */
#include <dlfcn.h>
#include <search.h>

#include "runner/runner.h"

struct cached_lookup {
    molt_wanted wanted;
    const char *name;
    void *found;
    char *why;
};

static struct strings directories;

/* Recursive, since hooks and constructors may look things up in turn. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static void *lookups; /* a tsearch tree */
static void **libraries;
static size_t library_count;

static void add_directory(const char *path)
{
    if (*path && !strings_contain(&directories, path))
        strings_add(&directories, path);
}

static void restore_variable(const char *name)
{
    AUTO_FREE char *saved = format("MOLT_OWN_%s", name);
    const char *value = getenv(saved);
    if (value && *value)
        setenv(name, value, 1);
    else if (value)
        unsetenv(name);
    unsetenv(saved);
}

void resolver_init(const char *module_path)
{
    AUTO_FREE char *beside = path_directory(module_path);
    add_directory(beside);
    add_directory(this_domain.snapshot_path);
    AUTO_FREE char *search_path = copy_string(getenv("LD_LIBRARY_PATH"));
    for (char *rest = search_path; rest;)
        add_directory(strsep(&rest, ":"));
    add_directory(this_domain.data_path);
    restore_variable("LD_LIBRARY_PATH");
    restore_variable("LD_PRELOAD");
}

static char *find_file(const char *name)
{
    EACH_STRING (directory, &directories) {
        AUTO_FREE char *path = path_from(directory, name);
        if (access(path, F_OK) == 0)
            return take_pointer(&path);
    }
    return NULL;
}

static char *ask_hooks(molt_wanted wanted, const char *name)
{
    char *path = NULL;
    for (size_t i = module_count; !path && i--;)
        if (modules[i].hooks.resolve)
            path = modules[i].hooks.resolve(&this_domain, wanted, name);
    return path;
}

static void say_missing(char **error, molt_wanted wanted, const char *name)
{
    bool hooked = false;
    for (size_t i = 0; i < module_count; i++)
        hooked |= modules[i].hooks.resolve != NULL;
    const char *last = hooked ? ", and asked `resolve`" : "";
    AUTO_FREE char *places = strings_join(&directories, ", ");
    if (wanted == MOLT_LIBRARY)
        set_error(error, "missing library %s: looked in %s and the system's directories%s", name,
                  places, last);
    else if (wanted == MOLT_RESOURCE)
        set_error(error, "missing resource %s: looked in %s%s", name, places, last);
    else
        set_error(error, "missing symbol %s: looked in the module and its libraries%s", name, last);
}

/* The loader tells what went wrong only in words, which it translates if a module has set a
 * locale; they are then passed on as they are. */
static char *missing_library(const char *loader_error)
{
    const char *end = strstr(loader_error, ": cannot open shared object file: No such file");
    return end ? copy_bytes(loader_error, (size_t)(end - loader_error)) : NULL;
}

static void explain(char **error, const char *path, const char *loader_error)
{
    static const char undefined[] = ": undefined symbol: ";
    const char *at = strstr(loader_error, undefined);
    if (!at) {
        set_error(error, "cannot load %s: %s", path_name(path), loader_error);
        return;
    }
    AUTO_FREE char *needer = copy_bytes(loader_error, (size_t)(at - loader_error));
    const char *symbol = at + strlen(undefined);
    set_error(error, "missing symbol %s, which %s needs%s", symbol, path_name(needer),
              after_prefix(symbol, "molt_") ? ": it was built for a newer molt" : "");
}

static void *remember(void *library)
{
    pthread_mutex_lock(&lock);
    libraries = reallocate(libraries, library_count + 1, sizeof *libraries);
    libraries[library_count++] = library;
    pthread_mutex_unlock(&lock);
    return library;
}

/* A library that is loaded meets a later need by its soname, so each one supplied gets further. */
static void *open_library(const char *path, char **error)
{
    AUTO_STRINGS struct strings supplied = {0};
    for (;;) {
        void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
        if (library)
            return remember(library);
        AUTO_FREE char *loader_error = copy_string(dlerror());
        AUTO_FREE char *missing = missing_library(loader_error);
        const char *why = NULL;
        if (!missing)
            explain(error, path, loader_error);
        else if (same_string(missing, path))
            return NULL;
        else if (strings_contain(&supplied, missing))
            set_error(error,
                      "the library found for %s does not have that soname: "
                      "link it with -Wl,-soname,%s",
                      missing, missing);
        else if (!molt_library(&this_domain, missing, &why))
            set_error(error, "cannot load %s: %s", path_name(path), why);
        else
            strings_add(&supplied, missing);
        if (*error)
            return NULL;
    }
}

void *resolver_open(const char *path, char **error)
{
    if (!image_check(path, error))
        return NULL;
    void *library = open_library(path, error);
    if (!library && !*error)
        say_missing(error, MOLT_LIBRARY, path);
    return library;
}

static void *find_library(const char *name, char **error)
{
    AUTO_FREE char *path = find_file(name);
    if (!path) {
        void *library = open_library(name, error);
        if (library || *error)
            return library;
        path = ask_hooks(MOLT_LIBRARY, name);
    }
    return path ? resolver_open(path, error) : NULL;
}

static void *find_symbol(const char *name, char **error)
{
    for (size_t i = 0; i < library_count; i++) {
        void *address = dlsym(libraries[i], name);
        if (address)
            return address;
    }
    AUTO_FREE char *path = ask_hooks(MOLT_SYMBOL, name);
    void *library = path ? resolver_open(path, error) : NULL;
    return library ? dlsym(library, name) : NULL;
}

static void *find_resource(const char *name, char **error)
{
    AUTO_FREE char *path = find_file(name);
    if (!path)
        path = ask_hooks(MOLT_RESOURCE, name);
    if (!path || access(path, F_OK) == 0)
        return take_pointer(&path);
    set_error(error, "missing resource %s: `resolve` gave %s: %m", name, path);
    return NULL;
}

static int compare_lookups(const void *left, const void *right)
{
    const struct cached_lookup *a = left, *b = right;
    return a->wanted != b->wanted ? (int)a->wanted - (int)b->wanted : strcmp(a->name, b->name);
}

static void *look_up(molt_wanted wanted, const char *name, void *(*find)(const char *, char **),
                     const char **why)
{
    name = name ? name : "";
    pthread_mutex_lock(&lock);
    struct cached_lookup key = {.wanted = wanted, .name = name};
    struct cached_lookup **known = tfind(&key, &lookups, compare_lookups);
    struct cached_lookup *lookup = known ? *known : NEW(struct cached_lookup);
    if (!known) {
        *lookup = (struct cached_lookup){.wanted = wanted, .name = copy_string(name)};
        if (!tsearch(lookup, &lookups, compare_lookups))
            abort();
        lookup->found = *name ? find(name, &lookup->why) : NULL;
        if (!lookup->found && !lookup->why)
            say_missing(&lookup->why, wanted, name);
    }
    void *found = lookup->found;
    if (why)
        *why = found ? NULL : lookup->why ? lookup->why : "the lookup depends on itself";
    pthread_mutex_unlock(&lock);
    events_notice_libraries();
    return found;
}

void *molt_library(molt_domain *domain, const char *name, const char **why)
{
    (void)domain;
    return look_up(MOLT_LIBRARY, name, find_library, why);
}

void *molt_symbol(molt_domain *domain, const char *name, const char **why)
{
    (void)domain;
    return look_up(MOLT_SYMBOL, name, find_symbol, why);
}

const char *molt_resource(molt_domain *domain, const char *name, const char **why)
{
    (void)domain;
    return look_up(MOLT_RESOURCE, name, find_resource, why);
}
