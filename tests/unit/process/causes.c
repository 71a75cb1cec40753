/* The core tells a shortage, which it waits out, from a broken release by the cause alone. */
#include <criterion/criterion.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "fs/file.h"
#include "supervisor/process/launch.h"
#include "supervisor/process/notify.h"
#include "tests/support/sandbox.h"

TestSuite(causes, .init = sandbox_open, .fini = sandbox_close);

struct outcome {
    int cause;
    char text[512];
};

/* Returns the limit that there was. */
static struct rlimit forbid_new_descriptors(void)
{
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max});
    return before;
}

static struct launch launch_of(const char *program)
{
    static const struct identity own;
    struct launch launch = {.umask = -1, .identity = &own};
    strings_add(&launch.programs, program);
    strings_add(&launch.arguments, program);
    return launch;
}

/* What is launched is its launcher's sibling, so a child launches and the test reaps both. */
static void assert_fails(struct launch launch, bool short_of_descriptors, int cause,
                         const char *part)
{
    struct outcome *outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert(outcome != MAP_FAILED);
    if (fork() == 0) {
        launch_init();
        if (short_of_descriptors)
            forbid_new_descriptors();
        struct failure failure = {0};
        if (!launch_process(&launch, 1, &(pid_t){0}, &(int){0}, &failure))
            snprintf(outcome->text, sizeof outcome->text, "%s", failure.text);
        outcome->cause = failure.cause;
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
    cr_assert(strstr(outcome->text, part), "\"%s\" lacks \"%s\"", outcome->text, part);
    cr_assert_eq(outcome->cause, cause, "%s: the cause is %d", outcome->text, outcome->cause);
    munmap(outcome, sizeof *outcome);
    launch_free(&launch);
}

static const char *program_with(const char *content, mode_t mode)
{
    const char *path = sandbox_path("program");
    cr_assert(replace_file(path, content, strlen(content), false) && chmod(path, mode) == 0);
    return path;
}

Test(causes, a_launch_with_no_descriptor_to_spare_is_a_shortage)
{
    assert_fails(launch_of("/bin/true"), true, EMFILE, "cannot create a process");
}

Test(causes, a_launch_gives_the_error_of_the_step_that_failed)
{
    struct launch launch = launch_of("/bin/true");
    launch.directory = copy_string(program_with("", 0600));
    assert_fails(launch, false, ENOTDIR, "cannot enter the workdir");

    launch = launch_of("/bin/true");
    launch.limits = &(struct limit){.resource = RLIMIT_NOFILE, .value = RLIM_INFINITY};
    launch.limit_count = 1;
    assert_fails(launch, false, EPERM, "cannot set limits");
}

Test(causes, explaining_why_a_program_cannot_run_keeps_the_cause)
{
    assert_fails(launch_of(sandbox_path("absent")), false, ENOENT, "cannot execute");
    assert_fails(launch_of(program_with("#!/bin/sh\n", 0600)), false, EACCES, "no execute bit");
    assert_fails(launch_of(program_with("words\n", 0700)), false, ENOEXEC, "no #! line");
    assert_fails(launch_of(program_with("#!/absent\n", 0700)), false, ENOENT, "the interpreter");
}

Test(causes, a_search_of_the_path_gives_the_error_of_the_program_that_is_there)
{
    struct launch launch = launch_of(program_with("#!/bin/sh\n", 0600));
    strings_add(&launch.programs, sandbox_path("absent"));
    assert_fails(launch, false, EACCES, "no execute bit");
}

Test(causes, a_notify_socket_with_no_descriptor_to_spare_is_a_shortage)
{
    const char *path = sandbox_path("notify/1");
    AUTO_FREE char *address = NULL;
    AUTO_FAILURE struct failure failure = {0};
    struct rlimit before = forbid_new_descriptors();
    int fd = notify_open(path, geteuid(), &address, &failure);
    setrlimit(RLIMIT_NOFILE, &before);
    cr_assert(fd < 0 && !address);
    cr_assert_eq(failure.cause, EMFILE);
    cr_assert_str_eq(failure.text, "cannot open a notify socket: Too many open files");
}
