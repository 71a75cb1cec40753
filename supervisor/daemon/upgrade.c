/* Handing over to another supervisor. The new one is first asked whether it can take over; if it
 * then fails to, the keeper starts this one again, from the same records. */
#include <sys/wait.h>

#include "fs/file.h"
#include "supervisor/calls/calls.h"
#include "supervisor/daemon/daemon.h"
#include "supervisor/launch/command.h"
#include "supervisor/logs/archive.h"
#include "supervisor/logs/capture.h"
#include "supervisor/loop/work.h"
#include "supervisor/state/directory.h"

#define CHECK_TIMEOUT (10 * SECOND)
/* What `--can-take-over` exits with. Not 0, which any program might. */
#define CAN_TAKE_OVER 42

static struct request *asker;
static char *successor_path;
static int successor = -1;
static bool approved;

/* Beside the supervisor that was asked for, which after an upgrade is not the first one. */
int open_runner(char **error)
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *directory = path_directory(self ? self : supervisor.program);
    AUTO_FREE char *path = path_from(directory, "molt-runner");
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        set_error(error, "cannot open %s: %s", path, strerror(errno));
    return fd;
}

static bool runner_works(char **error)
{
    AUTO_CLOSE int runner = open_runner(error);
    if (runner < 0)
        return false;
    int output[2], status = -1;
    if (pipe2(output, O_CLOEXEC) < 0)
        return FAIL(error, "cannot make a pipe: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0) {
        char name[] = "molt-runner", option[] = "--version";
        dup2(output[1], STDOUT_FILENO);
        fexecve(runner, (char *[]){name, option, NULL}, environ);
        _exit(127);
    }
    close(output[1]);
    char version[64] = "";
    bool answered = read(output[0], version, sizeof version - 1) > 0;
    close(output[0]);
    waitpid(child, &status, 0);
    return (answered && status == 0 && strstr(version, MOLT_VERSION)) ||
           FAIL(error, "the molt-runner beside it does not work, or is of another version");
}

int check_takeover(const char *state_directory, const char *record_format)
{
    AUTO_FREE char *error = NULL;
    long found = strtol(record_format, NULL, 10);
    if (found > RECORD_FORMAT)
        set_error(&error, "molt %s is too old to take over from the one that runs", MOLT_VERSION);
    else if (found < OLDEST_RECORD_FORMAT)
        set_error(&error,
                  "the molt that runs is too old to hand over; shut it down and run this one");
    else if (state_check_format(state_directory, &error) && runner_works(&error))
        return CAN_TAKE_OVER;
    dprintf(STDERR_FILENO, "%s\n", error);
    return 1;
}

static void refuse(const char *why)
{
    own_log(SEVERITY_ERROR, NULL, "not upgrading: %s: %s", successor_path, why);
    request_fail(take_pointer(&asker), RPC_FAILED,
                 "%s cannot take over, so the old molt goes on: %s", successor_path, why);
    replace_string(&successor_path, NULL);
    close_at(&successor);
    approved = false;
}

static void on_checked(void *unused, const struct command_result *result)
{
    (void)unused;
    approved = result->status == W_EXITCODE(CAN_TAKE_OVER, 0);
    if (!approved)
        refuse(result->status ? result->failure.text : "it is not a molt supervisor");
}

void begin_upgrade(const char *program, struct request *request)
{
    if (successor_path || supervisor.shutting_down) {
        request_fail(request, RPC_FAILED, "molt is %s already",
                     successor_path ? "upgrading" : "shutting down");
        return;
    }
    asker = request;
    successor_path = copy_string(program);
    if ((successor = open(program, O_PATH | O_CLOEXEC)) < 0) {
        refuse(strerror(errno));
        return;
    }
    const struct identity self = {0};
    AUTO_LAUNCH struct launch launch = {.program_fd = successor, .umask = -1, .identity = &self};
    strings_add(&launch.arguments, program);
    strings_add(&launch.arguments, "--can-take-over");
    strings_push(&launch.arguments, state_path("%s", ""));
    strings_push(&launch.arguments, format("%d", RECORD_FORMAT));
    for (char **variable = environ; *variable; variable++)
        strings_add(&launch.environment, *variable);
    command_launch(&launch, CHECK_TIMEOUT, on_checked, NULL);
}

/* Waits for a moment with no work on other threads, which a successor could not take up. */
bool upgrade_is_ready(void)
{
    if (approved && supervisor.shutting_down)
        refuse("molt is shutting down");
    if (approved && supervisor.unsaved)
        refuse("the records that it would go by cannot be written");
    if (approved)
        archive_wind_down();
    return approved && !apply_in_progress() && !work_indispensable() && !guests_pending() &&
           !host_calls_pending();
}

void finish_upgrade(void)
{
    own_log(SEVERITY_INFO, NULL, "handing over to %s", successor_path);
    EACH_APP (app)
        EACH_GENERATION (generation, app)
            EACH (domain, &generation->domains)
                if (domain->world->capture)
                    capture_stop(domain->world->capture);
    link_tell(KEEPER_UPGRADE, 0, 0, successor);
    link_flush();
    loop_quit();
}

void upgrade_save(struct buffer *out)
{
    request_save(out, "upgrade", asker);
}

void upgrade_resume(const json_t *saved, bool upgraded)
{
    struct request *request = request_resume(saved);
    if (!upgraded) {
        own_log(SEVERITY_ERROR, NULL, "the new molt failed to take over; the old one goes on");
        request_fail(request, RPC_FAILED,
                     "the new molt failed to take over, so the old one goes on");
        return;
    }
    own_log(SEVERITY_INFO, NULL, "upgraded to molt %s", MOLT_VERSION);
    AUTO_BUFFER struct buffer out = new_object();
    add_number_member(&out, "pid", getpid());
    add_text_member(&out, "version", MOLT_VERSION);
    request_answer(request, slice_of(finish_object(&out)));
}
