/* molt-supervisor STATE_DIRECTORY, as the keeper starts it. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>

#include "supervisor/api/api.h"
#include "supervisor/daemon/daemon.h"
#include "supervisor/launch/environment.h"
#include "supervisor/loop/kept.h"
#include "supervisor/process/tree.h"
#include "supervisor/records/records.h"
#include "supervisor/source/selection.h"
#include "supervisor/state/directory.h"
#include "supervisor/world/exports.h"

enum {
    /* Like RUNNER_FD, a kept descriptor that a successor finds without a record. */
    JOURNAL_FD = KEEPER_FIRST_KEPT
};

static bool shut_down_if_asked(void)
{
    int status;
    AUTO_FREE char *why = take_shutdown_request(&status);
    if (why)
        begin_shutdown(status, why);
    return why != NULL;
}

/* The order is what makes a kill at any moment safe: the keeper has a descriptor before a record
 * names it, and a record is written before anyone hears of it or what it replaces is let go. */
static void end_turn(void)
{
    /* Events come last, so that an order to a standby does not wait for the report of the crash. */
    do {
        save_records(false);
        send_answers();
        peers_flush();
    } while (tell_events() || shut_down_if_asked());
    if (!supervisor.unsaved) {
        kept_end_turn();
        link_acknowledge_exits();
    }
    link_flush();
    if (shutdown_is_over()) {
        finish_statuses();
        finish_shutdown();
    } else if (upgrade_is_ready()) {
        finish_statuses();
        save_records(true);
        /* If that could not be written, the upgrade is now refused, and this molt goes on. */
        if (upgrade_is_ready())
            finish_upgrade();
        else
            end_turn();
    }
}

/* Signals come through the keeper. One sent here as well, by a `killall` or a service manager,
 * would be a second one. */
static void set_up_process(void)
{
    static const int ignored[] = {SIGTERM, SIGINT,  SIGHUP, SIGQUIT, SIGTSTP, SIGTTOU,
                                  SIGTTIN, SIGPIPE, SIGIO,  SIGXFSZ, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < COUNT(ignored); i++)
        signal(ignored[i], SIG_IGN);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGRTMIN);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_NAME, "molt-supervisor");
    launch_init();
}

/* The fixed numbers are filled before anything else can be opened at them. */
static bool take_descriptors(bool *resuming, bool upgraded, char **error)
{
    link_init();
    *resuming = kept_claim(JOURNAL_FD);
    bool has_runner = kept_claim(RUNNER_FD);
    if (!*resuming)
        dup3(KEEPER_LOCK_FD, JOURNAL_FD, O_CLOEXEC);
    if (!has_runner)
        dup3(KEEPER_LOCK_FD, RUNNER_FD, O_CLOEXEC);
    if ((null_fd = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
        return FAIL(error, "cannot open /dev/null: %s", strerror(errno));
    if (has_runner && !upgraded)
        return true;
    AUTO_CLOSE int runner = open_runner(error);
    return runner >= 0 && dup3(runner, RUNNER_FD, O_CLOEXEC) >= 0;
}

static void open_logs(const char *state_directory, bool quiet)
{
    AUTO_FREE char *directory = state_path("logs");
    own_log_open(directory, !quiet);
    selection_ignore(state_directory);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        AUTO_FREE char *link = format("/proc/self/fd/%d", fd);
        AUTO_FREE char *output = realpath(link, NULL);
        if (output)
            selection_ignore(output);
    }
}

static bool start_afresh(char **error)
{
    size_t leftovers = trees_kill_strays(true);
    if (leftovers)
        own_log(SEVERITY_WARNING, NULL, "killed %zu processes that an earlier molt left",
                leftovers);
    /* They may hold ports and locks, and may have been forking. */
    for (millis until = monotonic_now() + 2 * SECOND; leftovers && monotonic_now() < until;
         usleep(1000))
        leftovers = trees_kill_strays(true);
    if (!open_control_socket(-1, error) || !apply_at_start(error))
        return false;
    AUTO_FREE char *directory = state_path("%s", "");
    own_log(SEVERITY_INFO, NULL, "molt %s, with its state in %s", MOLT_VERSION, directory);
    return true;
}

static bool start(const char *state_directory, char **error)
{
    bool resuming, upgraded = same_string(getenv(KEEPER_REASON_VARIABLE), "upgrade");
    const char *option_text = getenv("MOLT_OPTIONS");
    AUTO_JSON json_t *options = option_text ? json_loads(option_text, 0, NULL) : NULL;
    if (!options)
        return FAIL(error, "molt-supervisor is started by `molt run`");
    supervisor.origin = json_incref(json_object_get(options, "origin"));
    supervisor.keeper = getppid();

    set_up_process();
    if (!take_descriptors(&resuming, upgraded, error) ||
        !state_open(state_directory, resuming, error))
        return false;
    loop_init();
    work_init();
    clients_init(dispatch);
    open_logs(state_directory, flag_member(options, "quiet"));
    trees_init(supervisor.keeper, state_identity());
    AUTO_JSON json_t *records = journal_open(JOURNAL_FD, resuming);
    if (!records)
        return FAIL(error, "cannot open the journal: %s", strerror(errno));
    if (!(json_object_size(records) ? resume_records(records, upgraded, error)
                                    : start_afresh(error)))
        return false;
    kept_close_unclaimed();
    link_tell(KEEPER_READY, 0, 0, -1);
    kept_add(RUNNER_FD);
    link_listen();
    return true;
}

int main(int argc, char **argv)
{
    supervisor.program = argv[0];
    if (argc == 4 && same_string(argv[1], "--can-take-over"))
        return check_takeover(argv[2], argv[3]);
    AUTO_FREE char *error = NULL;
    if (!start(argc == 2 ? argv[1] : "", &error)) {
        dprintf(STDERR_FILENO, "molt: %s\n", error ? error : strerror(errno));
        return 1;
    }
    end_turn();
    malloc_trim(0);
    loop_run(end_turn);
    own_log_close(SECOND);
    return 0;
}
