#include "tests/support/jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/strings.h"
#include "tests/support/waiting.h"

static struct job *jobs;

static size_t count_words(const char *const *words)
{
    size_t count = 0;
    while (words && words[count])
        count++;
    return count;
}

const char *const *joined_words(const char *const *first, const char *const *second)
{
    size_t before = count_words(first), after = count_words(second);
    const char **all = until_test_ends(allocate(before + after + 1, sizeof *all));
    for (size_t i = 0; i < before + after; i++)
        all[i] = i < before ? first[i] : second[i - before];
    return all;
}

static int open_capture(void)
{
    int fd = memfd_create("output", MFD_CLOEXEC);
    CHECK(fd >= 0 && fcntl(fd, F_SETFL, O_APPEND) == 0);
    return fd;
}

static bool redirect(int target, int chosen, int fallback)
{
    if (chosen == CLOSED)
        return close(target) == 0;
    return dup2(chosen ? chosen : fallback, target) == target;
}

static bool become(const struct passwd *account)
{
    setenv("HOME", account->pw_dir, 1);
    setenv("USER", account->pw_name, 1);
    setenv("LOGNAME", account->pw_name, 1);
    return initgroups(account->pw_name, account->pw_gid) == 0 && setgid(account->pw_gid) == 0 &&
           setuid(account->pw_uid) == 0;
}

static void reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
}

/* An assertion here would hang Criterion, so a failure is the job's own. */
static _Noreturn void enter_job(const struct job *job, const struct launch *launch,
                                const struct passwd *account, char **command)
{
    reset_signals();
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    bool ready =
        setsid() >= 0 && (!launch->terminal || ioctl(launch->in, TIOCSCTTY, 0) == 0) &&
        (!account || become(account)) && (!launch->directory || chdir(launch->directory) == 0) &&
        redirect(STDIN_FILENO, launch->in, nothing) &&
        redirect(STDOUT_FILENO, launch->out, job->out) &&
        redirect(STDERR_FILENO, launch->err, job->err) &&
        close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
    for (size_t i = 0; i < count_words(launch->env); i++)
        putenv(copy_string(launch->env[i]));
    if (ready)
        execvp(command[0], command);
    dprintf(job->err, "cannot run %s: %s\n", command[0], strerror(errno));
    _exit(127);
}

struct job *start_job(struct launch launch, const char *const *command)
{
    AUTO_STRINGS struct strings words = {0};
    for (const char *const *word = joined_words(launch.wrapper, command); *word; word++)
        strings_add(&words, *word);
    const struct passwd *account = launch.user ? getpwnam(launch.user) : NULL;
    CHECK(words.count && (account || !launch.user));
    if (account)
        sandbox_share();

    struct job *job = until_test_ends(NEW(struct job));
    job->out = open_capture();
    job->err = open_capture();
    job->command = until_test_ends(strings_join(&words, " "));
    job->pid = fork();
    if (job->pid == 0)
        enter_job(job, &launch, account, words.items);
    CHECK(job->pid > 0);
    job->next = jobs;
    jobs = job;
    return job;
}

static bool reap(pid_t wanted, int options)
{
    int status;
    pid_t pid = (pid_t)TEMP_FAILURE_RETRY(waitpid(wanted, &status, options));
    for (struct job *job = jobs; job; job = job->next) {
        if (job->pid == pid && !job->ended) {
            job->ended = true;
            job->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
    return pid > 0;
}

void reap_children(bool waiting)
{
    while (reap(-1, waiting ? 0 : WNOHANG))
        continue;
}

bool job_ended(struct job *job)
{
    return job->ended || reap(job->pid, WNOHANG);
}

const char *job_out(const struct job *job)
{
    return read_text(text("/proc/self/fd/%d", job->out));
}

const char *job_err(const struct job *job)
{
    return read_text(text("/proc/self/fd/%d", job->err));
}

struct outcome finish_job(struct job *job)
{
    EVENTUALLY_SAYING(job_ended(job), "`%s` did not end\n%s%s", job->command, job_out(job),
                      job_err(job));
    struct outcome outcome = {job->status, job_out(job), job_err(job)};
    close_at(&job->out);
    close_at(&job->err);
    return outcome;
}

void end_jobs(void)
{
    for (struct job *job = jobs; job; job = job->next) {
        if (!job_ended(job)) {
            kill(job->pid, SIGKILL);
            kill(-job->pid, SIGKILL);
            finish_job(job);
        }
    }
}

const char *shell(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    const char *script = until_test_ends(format_list(pattern, arguments));
    va_end(arguments);
    struct outcome outcome = RUN("sh", "-ec", script);
    CHECK_SAYING(outcome.status == 0, "`%s` gave status %d\n%s%s", script, outcome.status,
                 outcome.out, outcome.err);
    return outcome.out;
}
