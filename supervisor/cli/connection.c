/* From a verb to its supervisor. What cannot be done ends the program, with the reason. */
#include "supervisor/cli/cli.h"

enum {
    LOOKS = 100,
    MICROSECONDS_BETWEEN_LOOKS = 20000
};

struct rpc_client connection = {.fd = -1};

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

static _Noreturn void explain_absence(const struct arguments *arguments, const char *directory)
{
    if (named_state_directory(arguments))
        quit(EXIT_NO_SUPERVISOR,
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
    quit(EXIT_NO_SUPERVISOR, "no supervisor is running %s", text.bytes);
}

void reach(const struct arguments *arguments)
{
    if (connection.fd >= 0)
        return;
    AUTO_FREE char *directory = meant_state_directory(arguments);
    if (!directory)
        quit(EXIT_NO_SUPERVISOR,
             "no supervisor: you have no home directory to look in; give --state-dir");
    if (client_connect(&connection, directory))
        return;
    int cause = errno;
    if (means_no_supervisor(cause))
        explain_absence(arguments, directory);
    quit(EXIT_FAILED, "cannot reach the supervisor in %s: %s%s", directory, strerror(cause),
         cause == EACCES ? "\nIt admits its own user, root, and `control_group`." : "");
}

void reach_patiently(const struct arguments *arguments)
{
    for (int look = 0; look < LOOKS; look++) {
        /* A project with no config file is known only once its state directory is made. */
        AUTO_FREE char *directory = meant_state_directory(arguments);
        if (!directory || client_connect(&connection, directory) || !means_no_supervisor(errno))
            break;
        usleep(MICROSECONDS_BETWEEN_LOOKS);
    }
    reach(arguments);
}

struct buffer params_about(const char *app)
{
    struct buffer params = new_object();
    add_optional_text_member(&params, "app", app);
    return params;
}

void add_domain_param(struct buffer *params, const struct arguments *arguments)
{
    const char *text = flag_value(arguments, "domain");
    uint64_t id = 0;
    if (text && (!parse_unsigned(text, 10, INT64_MAX, &id) || id == 0))
        quit(EXIT_USAGE, "\"%s\" is not a domain's id; `molt status APP` lists them", text);
    if (text)
        add_id_member(params, "domain", id);
}

int try_to_ask(const struct arguments *arguments, const char *method, struct buffer params,
               const char **answer)
{
    static char *last_answer;
    free(last_answer);
    reach(arguments);
    int code = client_ask(&connection, method, finish_object(&params), &last_answer);
    buffer_free(&params);
    *answer = last_answer;
    return !code ? EXIT_DONE : code == RPC_BAD_CONFIG ? EXIT_USAGE : EXIT_FAILED;
}

const char *ask(const struct arguments *arguments, const char *method, struct buffer params)
{
    const char *answer;
    int status = try_to_ask(arguments, method, params, &answer);
    if (status != EXIT_DONE)
        quit(status, "%s", answer);
    return answer;
}
