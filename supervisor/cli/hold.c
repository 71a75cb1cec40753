/* `molt hold`. The hold lasts as long as the connection, so this process outlasts its command. */
#include <errno.h>
#include <string.h>
#include <sys/wait.h>

#include "base/child.h"
#include "supervisor/cli/changes.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/verbs.h"

static bool run_command(char *const *command, char **error)
{
    sigset_t held = hold_signals();
    pid_t child = start_child(command, 0);
    if (child < 0)
        return FAIL(error, "cannot run %s: %s", command[0], strerror(errno));
    int status = await_child(child);
    sigprocmask(SIG_UNBLOCK, &held, NULL);
    if (WIFSIGNALED(status))
        return FAIL(error, "%s was ended by a signal (%s)", command[0],
                    strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        return FAIL(error, "%s exited with status %d", command[0], WEXITSTATUS(status));
    return true;
}

int verb_hold(const struct arguments *arguments)
{
    if (!arguments->tail.count)
        return complain(EXIT_USAGE, "hold needs %s", arguments->verb->operands);
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", operand(arguments, 0));
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = ask(&client, arguments, "hold", params.bytes, &result);
    if (status != EXIT_DONE)
        return status;

    AUTO_FREE char *error = NULL;
    bool succeeded = run_command(arguments->tail.items, &error);
    /* A supervisor that was replaced meanwhile has said so, which is no news about the release. */
    AUTO_FREE char *unused = NULL;
    for (struct message old; client_receive_within(&client, 0, &old, &unused) > 0;)
        continue;
    if (succeeded) {
        params_add(&params, "deploy", "true");
        params_add(&params, "progress", "true");
        return change_app(&client, arguments, "release", &params);
    }
    params_add(&params, "deploy", "false");
    ask(&client, arguments, "release", params.bytes, &result);
    return complain(EXIT_FAILED, "%s, so %s was not deployed", error, operand(arguments, 0));
}
