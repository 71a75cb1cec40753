#include "tests/support/molt.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "fs/file.h"
#include "tests/support/rpc.h"

#define BUILT_MOLT BUILD_DIRECTORY "/bin/molt"

static struct molt *started, *current;

struct molt *current_molt(void)
{
    return current;
}

void use_molt(struct molt *molt)
{
    current = molt;
    setenv("MOLT_STATE_DIR", molt->state, 1);
}

const char *install_molt(const char *prefix)
{
    const char *program = sandbox_path(text("%s/bin/molt", prefix));
    if (!exists(program)) {
        make_directory(sandbox_path(prefix));
        CHECK(RUN("cp", "-R", BUILD_DIRECTORY "/bin", BUILD_DIRECTORY "/libexec",
                  sandbox_path(prefix))
                  .status == 0);
        CHECK(RUN("chmod", "-R", "a+rX", sandbox_path(prefix)).status == 0);
    }
    return program;
}

static const char *program_for(const char *user)
{
    return user ? install_molt("prefix") : BUILT_MOLT;
}

static void await_answer(struct molt *molt)
{
    EVENTUALLY_SAYING((molt->supervisor = supervisor_pid()) > 0 || job_ended(molt->job),
                      "molt never answered");
    CHECK_SAYING(molt->supervisor > 0, "molt exited with status %d\n%s", molt->job->status,
                 job_err(molt->job));
}

struct molt *launch_molt(struct molt_plan plan)
{
    static unsigned launches;
    struct molt *molt = until_test_ends(NEW(struct molt));
    molt->program = plan.program ? plan.program : program_for(plan.launch.user);
    molt->state = sandbox_path(plan.state ? plan.state : "state");
    molt->output = sandbox_path(text("output-%u.log", ++launches));
    if (plan.config)
        write_text(sandbox_path("molt.conf"), plan.config);
    give_to(plan.launch.user, sandbox_path("."));

    AUTO_CLOSE int output = open(molt->output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    CHECK(output >= 0);
    plan.launch.out = plan.launch.out ? plan.launch.out : output;
    plan.launch.err = plan.launch.err ? plan.launch.err : output;
    use_molt(molt);
    molt->job =
        start_job(plan.launch,
                  joined_words(WORDS(molt->program, "run"),
                               plan.arguments ? plan.arguments : WORDS(sandbox_path("molt.conf"))));
    molt->next = started;
    started = molt;
    if (!plan.no_wait)
        await_answer(molt);
    return molt;
}

struct molt *start_molt(const char *config, ...)
{
    va_list arguments;
    va_start(arguments, config);
    struct molt_plan plan = {.config = until_test_ends(format_list(config, arguments))};
    va_end(arguments);
    return launch_molt(plan);
}

void write_config(const char *config, ...)
{
    va_list arguments;
    va_start(arguments, config);
    const char *content = until_test_ends(format_list(config, arguments));
    va_end(arguments);
    write_text(sandbox_path("molt.conf"), content);
}

const char *molt_output(void)
{
    return read_text(current->output);
}

int await_molt_exit(void)
{
    current->finished = true;
    int status = finish_job(current->job).status;
    CHECK_SAYING(!contains(molt_output(), "runtime error:"), "a sanitizer reported");
    return status;
}

void stop_molt(void)
{
    CHECK_SAYING(!job_ended(current->job), "molt had already exited, with status %d",
                 current->job->status);
    pid_t supervisor;
    EVENTUALLY_SAYING((supervisor = supervisor_pid()) > 0, "molt no longer answers");
    CHECK_SAYING(current->may_be_replaced || !current->supervisor ||
                     supervisor == current->supervisor,
                 "the supervisor crashed");
    struct answer answer = rpc("shutdown", "{}");
    CHECK_SAYING(!answer.code, "shutdown failed: %s", answer.message);
    int status = await_molt_exit();
    CHECK_SAYING(status == 0, "molt shut down with status %d", status);
}

void stop_every_molt(void)
{
    for (struct molt *molt = started; molt; molt = molt->next) {
        if (!molt->finished) {
            use_molt(molt);
            stop_molt();
        }
    }
}

struct job *start_verb(struct launch launch, const char *const *arguments)
{
    const char *program = current && !launch.user ? current->program : program_for(launch.user);
    return start_job(launch, joined_words(WORDS(program), arguments));
}

const char *must_succeed(const char *file, int line, struct job *job)
{
    struct outcome outcome = finish_job(job);
    if (outcome.status != 0)
        fail_test(file, line, "`%s` gave status %d\n%s%s", job->command, outcome.status,
                  outcome.out, outcome.err);
    return outcome.out;
}
