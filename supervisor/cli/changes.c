/* The verbs that change an app: start, stop, restart, recycle, reload, rollback, hold and signal.
 */
#include <fnmatch.h>
#include <sys/param.h>
#include <time.h>

#include "base/child.h"
#include "supervisor/cli/cli.h"
#include "supervisor/config/config.h"

enum {
    SECONDS_BETWEEN_LINES = 2,
    /* Requests that wait for their answers at once. */
    MOST_TOGETHER = 1000,
};

static time_t progress_shown;

/* On a terminal, the cursor stays at the start of the line, for what comes next to write over. */
static void show_progress(const struct message *message, void *context)
{
    (void)context;
    bool terminal = isatty(STDERR_FILENO);
    if (!value_is(message->method, "progress") ||
        (!terminal && llabs(time(NULL) - progress_shown) < SECONDS_BETWEEN_LINES))
        return;
    progress_shown = time(NULL);
    AUTO_JSON json_t *progress = parse_answer(message->params);
    fprintf(stderr, "snapshot: %lld of %lld files, %s of %s%s", integer_member(progress, "files"),
            integer_member(progress, "total_files"), size_member(progress, "bytes").text,
            size_member(progress, "total_bytes").text, terminal ? "\033[K\r" : "\n");
}

static void print_state(const json_t *app)
{
    const char *state = text_or_dash(app, "state");
    AUTO_BUFFER struct buffer line = {0};
    buffer_format(&line, "%s: %s", text_or_dash(app, "name"), state);
    if (same_string(state, "running")) {
        buffer_format(&line, ", generation %lld", integer_member(app, "generation"));
        if (string_member(app, "snapshot"))
            buffer_format(&line, ", snapshot %s", string_member(app, "snapshot"));
        if (string_member(app, "version"))
            buffer_format(&line, ", version %s", string_member(app, "version"));
    }
    say("%s", line.bytes);
}

/* For a method that answers with an app's status. A snapshot meanwhile shows its progress. */
static int swap_app(const struct arguments *arguments, const char *method, struct buffer params)
{
    if (has_flag(arguments, "force"))
        add_flag_member(&params, "force", true);
    connection.heard = show_progress;
    const char *answer;
    int status = try_to_ask(arguments, method, params, &answer);
    if (progress_shown && isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    if (status != EXIT_DONE)
        quit(status, "%s", answer);
    print_answer(arguments, slice_of(answer), print_state);
    return EXIT_DONE;
}

/* No app's name has a wildcard in it. */
static void expand(const struct arguments *arguments, const char *pattern, struct strings *names)
{
    if (!strpbrk(pattern, "*?[")) {
        strings_add(names, pattern);
        return;
    }
    struct buffer params = params_about(NULL);
    add_flag_member(&params, "usage", false);
    AUTO_JSON json_t *status = parse_answer(slice_of(ask(arguments, "status", params)));
    const json_t *apps = json_object_get(status, "apps");
    for (size_t i = 0; i < json_array_size(apps); i++) {
        const char *name = string_member(json_array_get(apps, i), "name");
        if (name && fnmatch(pattern, name, 0) == 0)
            strings_add(names, name);
    }
    if (!names->count)
        quit(EXIT_FAILED, "no app matches \"%s\"", pattern);
}

/* The answers are printed in the order of `apps`. With `among_others`, a failure names its app. */
static bool change_together(const struct arguments *arguments, char *const *apps, size_t count,
                            bool among_others)
{
    AUTO_FREE struct rpc_request *requests = allocate(count, sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        AUTO_BUFFER struct buffer params = params_about(apps[i]);
        client_send(&connection, &requests[i], arguments->verb->name, finish_object(&params));
    }
    bool good = true;
    for (size_t i = 0; i < count; i++) {
        if (client_await(&connection, &requests[i]) == 0) {
            print_answer(arguments, slice_of(requests[i].text), print_state);
        } else {
            complain("%s%s%s", among_others ? apps[i] : "", among_others ? ": " : "",
                     requests[i].text);
            good = false;
        }
        free(requests[i].text);
    }
    return good;
}

int verb_change(const struct arguments *arguments)
{
    const char *verb = arguments->verb->name;
    (same_string(verb, "start") ? reach_patiently : reach)(arguments);
    size_t count = arguments->operands.count;
    AUTO_FREE struct strings *matches = allocate(count, sizeof *matches);
    for (size_t i = 0; i < count; i++)
        expand(arguments, operand(arguments, i), &matches[i]);
    /* A restart or a recycle rolls from one app to the next, so that the others go on serving. */
    size_t step = same_string(verb, "start") || same_string(verb, "stop") ? MOST_TOGETHER : 1;
    bool good = true;
    for (struct strings *apps = matches; apps < matches + count; apps++) {
        for (size_t done = 0; done < apps->count; done += step)
            good &= change_together(arguments, apps->items + done, MIN(step, apps->count - done),
                                    apps->count > 1 || count > 1);
        strings_free(apps);
    }
    return good ? EXIT_DONE : EXIT_FAILED;
}

int verb_reload(const struct arguments *arguments)
{
    struct buffer params = params_about(operand(arguments, 0));
    add_flag_member(&params, "progress", true);
    return swap_app(arguments, "reload", params);
}

int verb_rollback(const struct arguments *arguments)
{
    struct buffer params = params_about(operand(arguments, 0));
    add_optional_text_member(&params, "snapshot", operand(arguments, 1));
    return swap_app(arguments, "rollback", params);
}

static bool run_command(char *const *command, char **error)
{
    sigset_t held = hold_signals();
    pid_t child = start_child(command, 0);
    if (child < 0)
        return FAIL(error, "cannot run %s: %m", command[0]);
    int status = await_child(child);
    sigprocmask(SIG_UNBLOCK, &held, NULL);
    if (WIFSIGNALED(status))
        return FAIL(error, "%s was ended by a signal (%s)", command[0],
                    strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        return FAIL(error, "%s exited with status %d", command[0], WEXITSTATUS(status));
    return true;
}

/* The hold lasts as long as the connection, so this process outlasts its command. */
int verb_hold(const struct arguments *arguments)
{
    const char *app = operand(arguments, 0), *answer;
    if (!arguments->tail.count)
        quit(EXIT_USAGE, "hold needs %s", arguments->verb->operands);
    ask(arguments, "hold", params_about(app));
    AUTO_FREE char *error = NULL;
    bool succeeded = run_command(arguments->tail.items, &error);
    /* A supervisor that was replaced meanwhile has said so, which is not about the release. */
    while (client_receive(&connection, 0))
        continue;
    struct buffer params = params_about(app);
    add_flag_member(&params, "deploy", succeeded);
    if (succeeded) {
        add_flag_member(&params, "progress", true);
        return swap_app(arguments, "release", params);
    }
    if (try_to_ask(arguments, "release", params, &answer) != EXIT_DONE)
        complain("%s", answer);
    quit(EXIT_FAILED, "%s, so %s was not deployed", error, app);
}

int verb_signal(const struct arguments *arguments)
{
    const char *app = operand(arguments, 0), *name = operand(arguments, 1);
    if (!signal_from_name(name))
        quit(EXIT_USAGE, "\"%s\" is not a signal%s", name,
             signal_from_name(app) ? "; the app comes first, as in `molt signal web HUP`"
                                   : ", such as HUP, USR1 or 15");
    struct buffer params = params_about(app);
    add_text_member(&params, "signal", name);
    add_domain_param(&params, arguments);
    struct slice result = slice_of(ask(arguments, "signal", params));
    int64_t count;
    if (!value_integer(result, &count) || count == 0)
        quit(EXIT_FAILED, "%s has no domain to signal", app);
    if (has_flag(arguments, "json"))
        print_json(result);
    else
        say("%s: sent %s to %lld domain%s", app, name, (long long)count, count == 1 ? "" : "s");
    return EXIT_DONE;
}
