/* apply, upgrade and shutdown: the verbs about the supervisor as a whole. */
#include "base/json.h"
#include "fs/install.h"
#include "supervisor/cli/connection.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/project.h"
#include "supervisor/cli/verbs.h"

static void print_changes(const json_t *outcome)
{
    static const char *const kinds[] = {"added", "changed", "removed"};
    const json_t *failed = json_object_get(outcome, "failed");
    size_t total = json_object_size(failed);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        AUTO_STRINGS struct strings names = json_to_strings(json_object_get(outcome, kinds[i]));
        EACH_STRING (name, &names)
            if (!json_object_get(failed, name))
                say("%s: %s", name, kinds[i]);
        total += names.count;
    }
    if (!total)
        say("no app changed");
}

int verb_apply(const struct arguments *arguments)
{
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = ask(&client, arguments, "apply", NULL, &result);
    if (status != EXIT_DONE)
        return status;
    AUTO_JSON json_t *outcome = json_loadb(result.bytes, result.length, 0, NULL);
    if (has_flag(arguments, "json"))
        print_json(result);
    else
        print_changes(outcome);
    json_t *failed = json_object_get(outcome, "failed"), *reason;
    const char *name;
    json_object_foreach (failed, name, reason)
        status = complain(EXIT_FAILED, "%s: %s", name,
                          json_is_string(reason) ? json_string_value(reason) : "failed");
    return status;
}

int verb_upgrade(const struct arguments *arguments)
{
    AUTO_FREE char *program = installed_program("molt-supervisor");
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "program", program);
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = ask(&client, arguments, "upgrade", params.bytes, &result);
    if (status != EXIT_DONE)
        return status;
    AUTO_FREE char *version = value_string(value_member(result, "version"));
    int64_t pid;
    if (!has_flag(arguments, "json") && version && value_integer(value_member(result, "pid"), &pid))
        say("molt %s has taken over, as process %lld", version, (long long)pid);
    else
        print_json(result);
    return EXIT_DONE;
}

static bool falls_to_system(const struct arguments *arguments)
{
    if (named_state_directory(arguments))
        return false;
    AUTO_PROJECT struct project project = find_project();
    return !project.folder;
}

int verb_shutdown(const struct arguments *arguments)
{
    if (falls_to_system(arguments))
        return complain(EXIT_USAGE, "this folder belongs to no project\nTo stop the system's "
                                    "supervisor and all its apps, say `molt shutdown --system`.");
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = ask(&client, arguments, "shutdown", NULL, &result);
    if (status != EXIT_DONE)
        return status;
    /* The connection closes when the last of molt's processes has gone. */
    AUTO_FREE char *ending = NULL;
    for (struct message message; client_receive(&client, &message, &ending);)
        continue;
    return EXIT_DONE;
}
