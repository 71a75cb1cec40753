/* Which template a generation's domains may be forked from. */
#include <sys/stat.h>

#include "supervisor/launch/templates.h"
#include "supervisor/libraries/closure.h"

/* Worked out at a generation's first launch. */
struct sharing {
    struct warm_template *warm; /* NULL if it has to do without */
    struct strings own_libraries;
};

/* What molt sets for one app or one domain. A fork gets these; its template never sees them. */
static const char *const particular[] = {
    "MOLT_", "PWD=", "PORT=", "NOTIFY_SOCKET=", "WATCHDOG_USEC=", "LD_LIBRARY_PATH="};

static bool find_closure(const struct launch *launch, struct library_closure *closure)
{
    AUTO_STRINGS struct strings directories = {0};
    AUTO_FREE char *search_path = copy_string(get_variable(launch, "LD_LIBRARY_PATH"));
    for (char *rest = search_path; rest;)
        strings_add(&directories, strsep(&rest, ":"));
    /* The runner's arguments are the app's name, the module and the manager. */
    for (size_t i = launch->arguments.count; i-- > 2;)
        if (!closure_add(closure, launch->arguments.items[i], &directories))
            return false;
    return true;
}

static void add_file_identity(struct buffer *key, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    buffer_format(key, " %ju:%jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_mtim.tv_sec,
                  status.st_mtim.tv_nsec);
}

/* All that a fork inherits and cannot change. */
static char *describe_template(const struct launch *launch)
{
    const struct identity *who = launch->identity;
    struct buffer key = {0};
    buffer_format(&key, "%u:%u umask %d groups", who->uid, who->gid, launch->umask);
    for (int i = 0; i < who->group_count; i++)
        buffer_format(&key, " %u", who->groups[i]);
    for (size_t i = 0; i < launch->limit_count; i++)
        buffer_format(&key, " %d=%ju", launch->limits[i].resource,
                      (uintmax_t)launch->limits[i].value);
    /* Installing a library rewrites the cache, so the next generation gets the new one. */
    add_file_identity(&key, "/etc/ld.so.cache");
    EACH_STRING (argument, &launch->arguments) {
        buffer_format(&key, " a%zu:%s", strlen(argument), argument);
        if (*argument == '/')
            add_file_identity(&key, argument);
    }
    EACH_STRING (variable, &launch->environment)
        buffer_format(&key, " e%zu:%s", strlen(variable), variable);
    return buffer_take(&key);
}

static struct warm_template *find_template(const struct launch *domain,
                                           const struct library_closure *closure, bool with_own,
                                           struct failure *failure)
{
    AUTO_LAUNCH struct launch launch = {.program_fd = domain->program_fd,
                                        .directory = copy_string("/"),
                                        .umask = domain->umask,
                                        .limits = domain->limits,
                                        .limit_count = domain->limit_count,
                                        .identity = domain->identity};
    strings_add(&launch.arguments, "molt-runner");
    strings_add(&launch.arguments, "--template");
    EACH_STRING (name, &closure->system)
        strings_add(&launch.arguments, name);
    if (with_own)
        EACH_STRING (path, &closure->own)
            strings_add(&launch.arguments, path);
    EACH_STRING (variable, &domain->environment)
        if (!starts_with_any(variable, particular, COUNT(particular)))
            strings_add(&launch.environment, variable);
    AUTO_FREE char *key = describe_template(&launch);
    return template_retain(key, &launch, failure);
}

bool share_template(struct domain *domain, const struct launch *launch, fork_callback *forked)
{
    if (settings_of(domain)->sharing == SHARING_NONE || domain->prepares)
        return false;
    struct generation_world *generation = generation_world(domain->generation);
    struct sharing *sharing = generation->sharing;
    if (!sharing) {
        sharing = generation->sharing = NEW(struct sharing);
        AUTO_CLOSURE struct library_closure closure = {0};
        AUTO_FAILURE struct failure failure = {0};
        bool with_own = settings_of(domain)->sharing == SHARING_ALL;
        if (find_closure(launch, &closure) &&
            !(sharing->warm = find_template(launch, &closure, with_own, &failure)))
            warn(app_of(domain), "not sharing: %s", failure.text);
        sharing->own_libraries = closure.own;
        closure.own = (struct strings){0};
    }
    return sharing->warm &&
           template_fork(sharing->warm, domain, launch, &sharing->own_libraries, forked);
}

void sharing_free(struct sharing *sharing)
{
    if (!sharing)
        return;
    if (sharing->warm)
        template_drop(sharing->warm);
    strings_free(&sharing->own_libraries);
    free(sharing);
}
