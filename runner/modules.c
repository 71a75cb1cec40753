/* The modules in this domain: the app's own, after its manager if it has one. They load and
 * start in that order, and stop in the reverse. */
#include <dlfcn.h>

#include "runner/runner.h"

struct module modules[2];
atomic_size_t module_count;

static atomic_int exit_status;

static bool read_hooks(struct module *module, const char *name, char **error)
{
    const molt_module *hooks = dlsym(module->library, "molt_this_module");
    if (!hooks)
        return FAIL(error, "%s is not a molt module: it has no MOLT_MODULE", name);
    if (hooks->abi > MOLT_ABI)
        return FAIL(error, "%s needs a newer molt: its module ABI is %u, and this molt's is %d",
                    name, hooks->abi, MOLT_ABI);
    if (!hooks->abi || hooks->size < offsetof(molt_module, version) || hooks->size % sizeof(void *))
        return FAIL(error, "%s is damaged: its MOLT_MODULE names no module ABI", name);
    memcpy(&module->hooks, hooks, hooks->size < sizeof *hooks ? hooks->size : sizeof *hooks);
    for (const molt_method *method = module->hooks.methods; method && method->name; method++)
        if (!method->answer)
            return FAIL(error, "%s gives no function for the method \"%s\"", name, method->name);
    return true;
}

static bool run_hook(const struct module *module, int (*hook)(molt_domain *), const char *name,
                     char **error)
{
    int result = hook ? hook(&this_domain) : 0;
    events_notice_libraries();
    return !result || FAIL(error, "the %s's `%s` returned %d", module->role, name, result);
}

static void tell_of_exit(int status, void *context)
{
    const struct module *module = context;
    char detail[16];
    snprintf(detail, sizeof detail, "%d", status);
    if (in_domain_process())
        module->hooks.event(&this_domain, MOLT_PROCESS_EXIT, detail);
}

bool module_load(const char *path, const char *role, char **error)
{
    struct module *module = &modules[module_count];
    module->role = role;
    module->library = resolver_open(path, error);
    if (!module->library || !read_hooks(module, path_name(path), error))
        return false;
    module_count++;
    /* Only now that it is open, so that it hears of an exit before its destructors run. */
    if (module->hooks.event)
        on_exit(tell_of_exit, module);
    return run_hook(module, module->hooks.load, "load", error);
}

static void *run_module(void *argument)
{
    const struct module *module = argument;
    molt_watch_thread(&this_domain);
    int result = module->hooks.run(&this_domain);
    if (!this_domain.stop_reason) {
        /* Only eight bits reach the parent, and a failure must not read as success. */
        exit_status = result && !(result & 0xff) ? EXIT_FAILURE : result;
        domain_ask_stop("run returned");
    }
    return NULL;
}

bool modules_start(char **error)
{
    for (struct module *module = modules; module < modules + module_count; module++) {
        module->started = run_hook(module, module->hooks.start, "start", error);
        if (!module->started)
            return false;
        if (!module->hooks.run)
            continue;
        int cause = pthread_create(&module->thread, NULL, run_module, module);
        if (cause)
            return FAIL(error, "cannot start a thread for `run`: %s", strerror(cause));
        module->running = true;
    }
    return true;
}

int modules_stop(const char *reason)
{
    domain_ask_stop(reason);
    events_emit(MOLT_UNLOADING, reason);
    for (size_t i = module_count; i--;) {
        if (modules[i].started && modules[i].hooks.stop)
            modules[i].hooks.stop(&this_domain, reason);
        if (modules[i].running)
            pthread_join(modules[i].thread, NULL);
        handles_release_all(&modules[i]);
    }
    return exit_status;
}
