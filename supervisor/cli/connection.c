#include "supervisor/cli/connection.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/cli/output.h"
#include "supervisor/cli/project.h"

enum {
    LOOKS = 100,
    MICROSECONDS_BETWEEN_LOOKS = 20000
};

char *meant_state_directory(const struct arguments *arguments)
{
    const char *named = named_state_directory(arguments);
    if (named)
        return copy_string(named);
    AUTO_PROJECT struct project project = find_project();
    return project.folder ? take_pointer(&project.state_directory)
                          : copy_string(SYSTEM_STATE_DIRECTORY);
}

static void add_other_supervisors(struct buffer *text)
{
    const char *heading = "\nThese are running:";
    AUTO_STRINGS struct strings directories = default_state_directories();
    EACH_STRING (directory, &directories) {
        AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
        if (!client_connect(&client, directory))
            continue;
        if (same_string(directory, SYSTEM_STATE_DIRECTORY))
            buffer_format(text, "%s\n  molt --system", heading);
        else
            buffer_format(text, "%s\n  molt --state-dir %s", heading, directory);
        heading = "";
    }
}

static int explain_absence(const struct arguments *arguments, const char *directory)
{
    if (named_state_directory(arguments))
        return complain(EXIT_NO_SUPERVISOR,
                        "no supervisor is running in the state directory %s\n"
                        "Start one with `molt run`.",
                        directory);

    AUTO_PROJECT struct project project = find_project();
    AUTO_BUFFER struct buffer text = {0};
    if (project.folder)
        buffer_format(&text,
                      "for the project in %s\nLooked in %s. Start one there with `molt run`.",
                      project.folder, directory);
    else
        buffer_format(&text,
                      "for the system, and this folder belongs to no project\n"
                      "Looked in %s. Change to the folder of a project's config, give\n"
                      "--state-dir, or start a supervisor with `molt run`.",
                      directory);
    add_other_supervisors(&text);
    return complain(EXIT_NO_SUPERVISOR, "no supervisor is running %s", text.bytes);
}

int reach(struct rpc_client *client, const struct arguments *arguments)
{
    AUTO_FREE char *directory = meant_state_directory(arguments);
    if (!directory)
        return complain(EXIT_NO_SUPERVISOR,
                        "no supervisor: you have no home directory to look in; give --state-dir");
    if (client_connect(client, directory))
        return EXIT_DONE;
    int cause = errno;
    if (means_no_supervisor(cause))
        return explain_absence(arguments, directory);
    return complain(EXIT_FAILED, "cannot reach the supervisor in %s: %s%s", directory,
                    strerror(cause),
                    cause == EACCES ? "\nIt admits its own user, root, and `control_group`." : "");
}

int reach_patiently(struct rpc_client *client, const struct arguments *arguments)
{
    for (int look = 0; look < LOOKS; look++) {
        /* A project with no config file is known only once its state directory is made. */
        AUTO_FREE char *directory = meant_state_directory(arguments);
        if (directory && client_connect(client, directory))
            return EXIT_DONE;
        if (!directory || !means_no_supervisor(errno))
            break;
        usleep(MICROSECONDS_BETWEEN_LOOKS);
    }
    return reach(client, arguments);
}

int ask(struct rpc_client *client, const struct arguments *arguments, const char *method,
        const char *params, struct slice *result)
{
    int status = client->fd < 0 ? reach(client, arguments) : EXIT_DONE;
    if (status != EXIT_DONE)
        return status;
    AUTO_FREE char *error = NULL;
    int code = client_ask(client, method, slice_of(params), result, &error);
    if (code == 0)
        return EXIT_DONE;
    return complain(code == RPC_BAD_CONFIG ? EXIT_USAGE : EXIT_FAILED, "%s", error);
}

int add_domain_param(struct buffer *params, const struct arguments *arguments)
{
    const char *text = flag_value(arguments, "domain");
    if (!text)
        return EXIT_DONE;
    long long id;
    if (!parse_number(text, &id) || id == 0)
        return complain(EXIT_USAGE, "\"%s\" is not a domain's id; `molt status APP` lists them",
                        text);
    AUTO_FREE char *number = format("%lld", id);
    params_add(params, "domain", number);
    return EXIT_DONE;
}
