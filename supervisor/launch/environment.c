#include "supervisor/launch/environment.h"

#include "base/address.h"
#include "fs/file.h"
#include "ipc/domain.h"
#include "supervisor/libraries/plan.h"
#include "supervisor/state/directory.h"

int null_fd = -1;

static const char default_path[] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/* What a service manager, or molt itself, said to molt and not to its apps. */
static const char *const withheld[] = {
    "NOTIFY_SOCKET=",
    "LISTEN_FDS=",
    "LISTEN_PID=",
    "LISTEN_FDNAMES=",
    "WATCHDOG_USEC=",
    "WATCHDOG_PID=",
    "INVOCATION_ID=",
    "JOURNAL_STREAM=",
    "SYSTEMD_EXEC_PID=",
    "MANAGERPID=",
    "MAINPID=",
    "STATE_DIRECTORY=",
    "RUNTIME_DIRECTORY=",
    "LOGS_DIRECTORY=",
    "CACHE_DIRECTORY=",
    "CONFIGURATION_DIRECTORY=",
    "CREDENTIALS_DIRECTORY=",
    "MOLT_OPTIONS=",
    "MOLT_SOURCE=",
    "MOLT_SNAPSHOT=",
    "MOLT_DOMAIN=",
    "MOLT_GENERATION=",
    "MOLT_INSTANCE=",
    "MOLT_ORDERS_FD=",
    "MOLT_REQUESTS_FD=",
    DOMAIN_HOLD_VARIABLE "=",
    KEEPER_REASON_VARIABLE "=",
};

/* Code is found through these. Any other value is the user's, byte for byte. */
static const char *const naming_code[] = {
    "PATH=",        "LD_LIBRARY_PATH=", "LD_PRELOAD=", "PYTHONPATH=", "NODE_PATH=",
    "VIRTUAL_ENV=", "CLASSPATH=",       "GEM_PATH=",   "PERL5LIB=",   "RUBYLIB="};

bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (after_prefix(text, starts[i]))
            return true;
    return false;
}

/* `assignment` is "NAME=value", or the name alone. */
static char **find_variable(const struct launch *launch, const char *assignment)
{
    size_t length = strcspn(assignment, "=");
    for (size_t i = 0; i < launch->environment.count; i++) {
        char **slot = &launch->environment.items[i];
        if (strncmp(*slot, assignment, length) == 0 && (*slot)[length] == '=')
            return slot;
    }
    return NULL;
}

const char *get_variable(const struct launch *launch, const char *name)
{
    char **slot = find_variable(launch, name);
    return slot ? *slot + strlen(name) + 1 : NULL;
}

void put_variable(struct launch *launch, char *assignment)
{
    char **slot = find_variable(launch, assignment);
    if (!slot) {
        strings_push(&launch->environment, assignment);
        return;
    }
    free(*slot);
    *slot = assignment;
}

void set_variable(struct launch *launch, const char *name, const char *text, ...)
{
    AUTO_FREE char *value = FORMAT_REST(text);
    put_variable(launch, format("%s=%s", name, value));
}

static void describe_site(const struct site *site, struct launch *launch)
{
    AUTO_FREE char *state = state_path("%s", "");
    set_variable(launch, "MOLT_APP", "%s", site->settings->name);
    set_variable(launch, "MOLT_STATE_DIR", "%s", state);
    set_variable(launch, "MOLT_DATA_DIR", "%s/data/%s", state, site->settings->name);
    if (site->root && site->source) {
        set_variable(launch, "MOLT_SOURCE", "%s", site->source);
        set_variable(launch, "MOLT_SNAPSHOT", "%s", site->root);
    }
    if (site->lookup->user.name) {
        set_variable(launch, "USER", "%s", site->lookup->user.name);
        set_variable(launch, "LOGNAME", "%s", site->lookup->user.name);
        set_variable(launch, "HOME", "%s", site->lookup->user.home);
    }
    if (launch->directory)
        set_variable(launch, "PWD", "%s", launch->directory);
    struct address first;
    AUTO_FREE char *error = NULL;
    const struct strings *listen = &site->settings->listen;
    if (listen->count && address_parse(listen->items[0], &first, &error) && !first.path)
        set_variable(launch, "PORT", "%u", first.port);
}

void plan_launch(const struct site *site, struct launch *launch)
{
    const struct settings *settings = site->settings;
    *launch = (struct launch){.umask = settings->umask,
                              .limits = settings->limits,
                              .limit_count = settings->limit_count,
                              .identity = &site->lookup->user};
    AUTO_FREE char *workdir =
        site_translate(site, settings->workdir ? settings->workdir : ".", false);
    if (site->root || settings->workdir)
        launch->directory = path_from(site->root ? site->root : settings->home, workdir);
    for (char **variable = environ; *variable; variable++)
        if (!starts_with_any(*variable, withheld, COUNT(withheld)))
            strings_add(&launch->environment, *variable);
    describe_site(site, launch);
    EACH_STRING (assignment, &settings->env)
        put_variable(launch, starts_with_any(assignment, naming_code, COUNT(naming_code))
                                 ? site_translate(site, assignment, false)
                                 : copy_string(assignment));
    const char *path = get_variable(launch, "PATH");
    if (path && site->copied)
        put_variable(launch, site_translate(site, path - strlen("PATH="), false));
}

/* Puts `first` ahead of what the variable holds. */
static void prepend(struct launch *launch, const char *name, const struct strings *first)
{
    if (!first->count)
        return;
    const char *own = get_variable(launch, name);
    AUTO_FREE char *joined = strings_join(first, ":");
    set_variable(launch, name, "%s%s%s", joined, own && *own ? ":" : "", own ? own : "");
}

/* Also frees it. */
static void follow_plan(struct library_plan *plan, struct launch *launch)
{
    prepend(launch, "LD_LIBRARY_PATH", &plan->directories);
    prepend(launch, "LD_PRELOAD", &plan->preload);
    strings_free(&plan->directories);
    strings_free(&plan->preload);
}

static struct library_plan plan_for(const struct site *site, const char *program, bool module)
{
    const char *resolved = site->lookup->resolved_source;
    const struct source_paths source = {site->source, resolved ? resolved : site->source};
    struct library_plan plan = {0};
    if (site->root && site->source && path_below(program, site->root) && (site->copied || module))
        plan_libraries(&source, site->root, program, module, &plan);
    return plan;
}

static void find_libraries(const struct site *site, const char *program, bool module,
                           struct launch *launch)
{
    struct library_plan plan = plan_for(site, program, module);
    if (module)
        strings_add(&plan.directories, get_variable(launch, "MOLT_DATA_DIR"));
    EACH_STRING (directory, &site->settings->probe_path)
        strings_push(&plan.directories, site_translate(site, directory, false));
    EACH_STRING (directory, &site->shipped.probe_path)
        strings_push(&plan.directories, site_translate(site, directory, false));
    follow_plan(&plan, launch);
}

static void search_path(const char *program, struct launch *launch)
{
    const char *path = get_variable(launch, "PATH");
    AUTO_FREE char *directories = copy_string(path ? path : default_path);
    for (char *rest = directories, *directory; (directory = strsep(&rest, ":"));)
        strings_push(&launch->programs, format("%s/%s", *directory ? directory : ".", program));
}

void plan_command(const struct site *site, const struct strings *command, struct launch *launch)
{
    bool shell = command->count >= 3 && has_suffix(command->items[0], "sh") &&
                 same_string(command->items[1], "-c");
    for (size_t i = 0; i < command->count; i++)
        strings_push(&launch->arguments, site_translate(site, command->items[i], shell && i == 2));

    const char *program = launch->arguments.items[0];
    AUTO_FREE char *own = site->root ? path_from(site->root, program) : NULL;
    if (own && access(own, F_OK) < 0)
        free(take_pointer(&own));
    if (!strchr(program, '/'))
        search_path(program, launch);
    else if (!own)
        strings_add(&launch->programs, program);
    if (!own)
        return;
    strings_add(&launch->programs, own);
    find_libraries(site, own, false, launch);
    /* An interpreter finds its home from its first argument, which must not depend on `workdir`. */
    if (strchr(program, '/'))
        replace_string(&launch->arguments.items[0], own);
}

void plan_module(const struct site *site, struct launch *launch)
{
    static const char *const restored[] = {"LD_LIBRARY_PATH", "LD_PRELOAD"};
    for (size_t i = 0; i < COUNT(restored); i++) {
        const char *own = get_variable(launch, restored[i]);
        put_variable(launch, format("MOLT_OWN_%s=%s", restored[i], own ? own : ""));
    }
    char *module = path_from(site->root, site->settings->module);
    strings_add(&launch->arguments, "molt-runner");
    strings_add(&launch->arguments, site->settings->name);
    strings_push(&launch->arguments, module);
    launch->program_fd = RUNNER_FD;
    find_libraries(site, module, true, launch);
    if (site->settings->on_crash == CRASH_HOLD)
        set_variable(launch, DOMAIN_HOLD_VARIABLE, "1");
    if (site->settings->manager) {
        char *manager = path_from(site->root, site->settings->manager);
        strings_push(&launch->arguments, manager);
        struct library_plan plan = plan_for(site, manager, true);
        follow_plan(&plan, launch);
    }
}
