/* molt-exec ORIGIN [ARG...], as `molt exec` starts it: snapshots a module into a temporary
 * directory, runs its `main` from there, and leaves nothing behind. It is a program of its own so
 * that the other verbs need not load the snapshot store. */
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/text.h"
#include "fs/install.h"
#include "fs/procfs.h"
#include "fs/tree.h"
#include "supervisor/config/config.h"
#include "supervisor/libraries/plan.h"
#include "supervisor/loop/loop.h"
#include "supervisor/loop/work.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/source/selection.h"

struct snapshot {
    struct store *store;
    char *path; /* NULL until it is taken */
    char **error;
};

static void on_taken(void *context, const struct store_result *result)
{
    struct snapshot *snapshot = context;
    if (result->verdict == STORE_DONE)
        snapshot->path = store_path(snapshot->store, result->name);
    else
        set_error(snapshot->error, "%s", result->message);
    store_close(snapshot->store);
}

static void quit_when_done(void)
{
    if (!work_pending())
        loop_quit();
}

static char *take_snapshot(struct settings *settings, const char *directory, char **error)
{
    loop_init();
    work_init();
    selection_ignore(directory);
    struct snapshot snapshot = {.store = store_open(directory), .error = error};
    struct store_request request = {.settings = settings, .uid = geteuid(), .gid = getegid()};
    store_take(snapshot.store, &request, on_taken, &snapshot);
    loop_run(quit_when_done);
    return snapshot.path;
}

/* The runner gives the module the caller's own value back. */
static void prepend(const char *name, const struct strings *first)
{
    AUTO_FREE char *saved = format("MOLT_OWN_%s", name);
    const char *own = getenv(name);
    AUTO_FREE char *joined = strings_join(first, ":");
    AUTO_FREE char *value = format("%s%s%s", joined, own && *own ? ":" : "", own ? own : "");
    setenv(saved, own ? own : "", 1);
    if (first->count)
        setenv(name, value, 1);
}

static bool describe_domain(const struct settings *settings, const char *snapshot,
                            const char *module, const char *data, char **error)
{
    __attribute__((cleanup(shipped_free))) struct shipped shipped;
    AUTO_FAILURE struct failure failure = {0};
    if (!shipped_read(settings, snapshot, &shipped, &failure))
        return FAIL(error, "%s", failure.text);
    setenv("MOLT_APP", settings->name, 1);
    setenv("MOLT_SOURCE", settings->source, 1);
    setenv("MOLT_SNAPSHOT", snapshot, 1);
    setenv("MOLT_DATA_DIR", data, 1);
    unsetenv("MOLT_DOMAIN");
    struct library_plan plan = {0};
    AUTO_FREE char *resolved = realpath(settings->source, NULL);
    const struct source_paths source = {settings->source, resolved ? resolved : settings->source};
    plan_libraries(&source, snapshot, module, true, &plan);
    strings_add(&plan.directories, data);
    EACH_STRING (directory, &shipped.probe_path)
        strings_add(&plan.directories, directory);
    prepend("LD_LIBRARY_PATH", &plan.directories);
    prepend("LD_PRELOAD", &plan.preload);
    strings_free(&plan.directories);
    strings_free(&plan.preload);
    return true;
}

/* Each one's children become this process's as it dies, and are found in the next round. */
static void end_orphans(void)
{
    size_t killed;
    do {
        AUTO_PIDS struct pids children = {0};
        proc_children(getpid(), 1, &children);
        killed = 0;
        for (size_t i = 0; i < children.count; i++)
            if (kill(children.items[i], SIGKILL) == 0 &&
                waitpid(children.items[i], NULL, __WALL) > 0)
                killed++;
    } while (killed);
}

/* Returns the exit status as a shell gives it, or -1. */
static int run_domain(struct settings *settings, const char *directory, char *const *arguments,
                      char **error)
{
    AUTO_FREE char *snapshot = take_snapshot(settings, directory, error);
    if (!snapshot)
        return -1;
    AUTO_FREE char *module = path_from(snapshot, settings->module);
    AUTO_FREE char *data = path_from(directory, "data");
    if (!describe_domain(settings, snapshot, module, data, error))
        return -1;

    AUTO_STRINGS struct strings command = {0};
    strings_push(&command, installed_program("molt-runner"));
    strings_add(&command, "--main");
    strings_add(&command, settings->name);
    strings_add(&command, module);
    while (*arguments)
        strings_add(&command, *arguments++);
    bool ready = mkdir(data, 0700) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
    pid_t runner = ready ? start_child(command.items, SIGKILL) : -1;
    if (runner < 0) {
        set_error(error, "cannot start the domain: %m");
        return -1;
    }
    int status = await_child(runner);
    end_orphans();
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int complain(int status, const char *error)
{
    AUTO_BUFFER struct buffer text = {0};
    add_printable(&text, error, strlen(error), false);
    fprintf(stderr, "molt: %s\n", text.bytes);
    return status;
}

int main(int argc, char **argv)
{
    AUTO_JSON json_t *origin = argc > 1 ? json_loads(argv[1], 0, NULL) : NULL;
    if (!json_object_get(json_object_get(origin, "app"), "module"))
        return complain(2, "molt-exec is started by `molt exec`");
    AUTO_FREE char *error = NULL;
    struct config *config = config_load(origin, &error);
    if (!config)
        return complain(2, error);

    hold_signals();
    AUTO_FREE char *directory = make_temporary_directory("molt-exec", &error);
    int status = directory ? run_domain(config->apps[0], directory, argv + 2, &error) : -1;
    if (directory)
        delete_tree(AT_FDCWD, directory);
    config_free(config);
    return status < 0 ? complain(1, error) : status;
}
