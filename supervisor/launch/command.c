#include "supervisor/launch/command.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "supervisor/process/tree.h"
#include "supervisor/state/directory.h"

enum {
    TAIL_SIZE = 512,
    /* Output lies in memory, so writes beyond this fail. */
    MOST_OUTPUT = 32 << 20,
};

struct command {
    struct app *app;
    struct command_plan plan;
    struct lookup *lookup;
    struct tree *tree;
    int output;
    struct event *timer; /* with a tree, its timeout; without, to report that there will be none */
    struct command_result result;
    command_callback *done; /* NULL once it has been called, or cancelled */
    void *context;
};

static size_t command_count;

bool commands_exist(void)
{
    return command_count > 0;
}

char *describe_exit(int status)
{
    if (status < 0)
        return format("exited");
    if (WIFEXITED(status))
        return format("exited with status %d", WEXITSTATUS(status));
    const char *name = sigabbrev_np(WTERMSIG(status));
    return name ? format("killed by SIG%s", name) : format("killed by signal %d", WTERMSIG(status));
}

static void report_result(struct command *command)
{
    command_callback *done = command->done;
    command->done = NULL;
    if (done)
        done(command->context, &command->result);
}

static void free_command(void *context)
{
    struct command *command = context;
    lookup_end(&command->lookup);
    loop_forget(&command->timer);
    close_at(&command->output);
    strings_free(&command->plan.variables);
    free((char *)command->plan.run_directory);
    free((char *)command->plan.input);
    failure_free(&command->result.failure);
    free(command);
    command_count--;
}

static void describe_failure(struct command *command)
{
    char tail[TAIL_SIZE + 1] = "";
    off_t size = lseek(command->output, 0, SEEK_CUR);
    if (pread(command->output, tail, TAIL_SIZE, size > TAIL_SIZE ? size - TAIL_SIZE : 0) < 0)
        tail[0] = '\0';
    const char *said = trim_blanks(tail);
    struct command_result *result = &command->result;
    AUTO_FREE char *how =
        result->timed_out ? copy_string("timed out") : describe_exit(result->status);
    failure_set(&result->failure, 0, "%s%s%s", how, *said ? "\n" : "", said);
}

static void on_exited(void *context, int status, bool left_children)
{
    struct command *command = context;
    if (left_children)
        tree_kill(command->tree);
    command->result.status = status;
    if (status)
        describe_failure(command);
    report_result(command);
}

ON_EVENT(on_timer, context)
{
    struct command *command = context;
    if (command->tree) {
        command->result.timed_out = true;
        describe_failure(command);
        tree_kill(command->tree);
    }
    /* Not only once it has died, which one that is stuck in the kernel may never do. */
    report_result(command);
    if (!command->tree)
        free_command(command);
}

static void start(struct command *command, struct launch *launch)
{
    static const struct tree_callbacks callbacks = {on_exited, free_command};
    struct failure *failure = &command->result.failure;
    const char *input = command->plan.input;
    AUTO_CLOSE int in = memfd_create("molt-input", MFD_CLOEXEC);
    int out = command->output = memfd_create("molt-output", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (in < 0 || out < 0 || ftruncate(out, MOST_OUTPUT) < 0 ||
        fcntl(out, F_ADD_SEALS, F_SEAL_GROW) < 0 ||
        (input && pwrite(in, input, strlen(input), 0) < 0)) {
        failure_set_errno(failure, "cannot set up descriptors");
    } else {
        launch->fds[0] = in;
        launch->fds[1] = launch->fds[2] = out;
        launch->fd_count = 3;
        command->tree = tree_launch(launch, state_next_id(), &callbacks, command, failure);
    }
    loop_set(command->timer, command->tree ? command->plan.timeout : 0);
}

static struct command *new_command(struct command_plan plan, command_callback *done, void *context)
{
    struct command *command = NEW(struct command);
    *command = (struct command){.plan = plan,
                                .output = -1,
                                .timer = loop_timer(on_timer, command),
                                .result.status = -1,
                                .done = done,
                                .context = context};
    command->plan.run_directory = copy_string(plan.run_directory);
    command->plan.input = copy_string(plan.input);
    command_count++;
    return command;
}

void command_launch(struct launch *launch, millis timeout, command_callback *done, void *context)
{
    start(new_command((struct command_plan){.timeout = timeout}, done, context), launch);
}

static void on_found(void *context)
{
    struct command *command = context;
    const struct command_plan *plan = &command->plan;
    AUTO_SITE struct site site;
    if (!site_open(&site, command->app, command->lookup, plan->run_directory,
                   &command->result.failure)) {
        loop_set(command->timer, 0);
        return;
    }
    AUTO_LAUNCH struct launch launch;
    plan_launch(&site, &launch);
    plan_command(&site, plan->arguments, &launch);
    EACH_STRING (variable, &plan->variables)
        put_variable(&launch, copy_string(variable));
    start(command, &launch);
}

struct command *command_run(struct app *app, struct command_plan plan, command_callback *done,
                            void *context)
{
    struct command *command = new_command(plan, done, context);
    command->app = app;
    command->lookup = lookup_begin(app, plan.settings, plan.snapshot, on_found, command);
    if (command->lookup->done)
        on_found(command);
    return command;
}

void command_cancel(struct command *command)
{
    command->done = NULL;
    if (command->tree)
        tree_kill(command->tree);
    else
        free_command(command);
}
