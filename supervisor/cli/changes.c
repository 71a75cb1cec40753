/* start, stop, restart, recycle, reload, rollback and signal. */
#include "supervisor/cli/changes.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/verbs.h"
#include "supervisor/config/config.h"

enum {
    SECONDS_BETWEEN_LINES = 2,
    /* So many requests fit a socket, so sending them never waits for their answers to be read. */
    MOST_TOGETHER = 1000,
};

static long long count_in(struct slice progress, const char *name)
{
    int64_t count;
    return value_integer(value_member(progress, name), &count) ? count : 0;
}

/* On a terminal, the cursor stays at the start of the line, for what comes next to write over. */
static void show_progress(const struct message *message, void *context)
{
    time_t *shown = context;
    bool terminal = isatty(STDERR_FILENO);
    if (!value_is(message->method, "progress") ||
        (!terminal && llabs(time(NULL) - *shown) < SECONDS_BETWEEN_LINES))
        return;
    *shown = time(NULL);
    fprintf(stderr, "snapshot: %lld of %lld files, %s of %s%s", count_in(message->params, "files"),
            count_in(message->params, "total_files"),
            size_label((uint64_t)count_in(message->params, "bytes")).text,
            size_label((uint64_t)count_in(message->params, "total_bytes")).text,
            terminal ? "\033[K\r" : "\n");
}

static void print_outcome(struct slice app)
{
    AUTO_FREE char *name = value_string(value_member(app, "name"));
    AUTO_FREE char *state = value_string(value_member(app, "state"));
    AUTO_FREE char *snapshot = value_string(value_member(app, "snapshot"));
    AUTO_FREE char *version = value_string(value_member(app, "version"));
    AUTO_BUFFER struct buffer line = {0};
    buffer_format(&line, "%s: %s", name ? name : "-", state ? state : "-");
    if (same_string(state, "running")) {
        buffer_format(&line, ", generation %lld", count_in(app, "generation"));
        if (snapshot)
            buffer_format(&line, ", snapshot %s", snapshot);
        if (version)
            buffer_format(&line, ", version %s", version);
    }
    say("%s", line.bytes);
}

static void print_change(const struct arguments *arguments, struct slice app)
{
    (has_flag(arguments, "json") ? print_json : print_outcome)(app);
}

int change_app(struct rpc_client *client, const struct arguments *arguments, const char *method,
               struct buffer *params)
{
    params_add(params, "force", has_flag(arguments, "force") ? "true" : NULL);
    time_t shown = 0;
    client->heard = show_progress;
    client->context = &shown;
    struct slice app;
    int status = ask(client, arguments, method, params->bytes, &app);
    client->heard = NULL;
    client->context = NULL;
    if (shown && isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    if (status == EXIT_DONE)
        print_change(arguments, app);
    return status;
}

/* No app's name has a wildcard in it. */
static int expand(struct rpc_client *client, const struct arguments *arguments, const char *pattern,
                  struct strings *names)
{
    if (!strpbrk(pattern, "*?[")) {
        strings_add(names, pattern);
        return EXIT_DONE;
    }
    struct slice result;
    int status = ask(client, arguments, "status", "{\"usage\":false}", &result);
    if (status != EXIT_DONE)
        return status;
    struct slice apps = value_member(result, "apps");
    for (struct slice app = {0}; value_next(apps, &app);) {
        AUTO_FREE char *name = value_string(value_member(app, "name"));
        if (name && fnmatch(pattern, name, 0) == 0)
            strings_add(names, name);
    }
    return names->count ? EXIT_DONE : complain(EXIT_FAILED, "no app matches \"%s\"", pattern);
}

struct outcome {
    char *status, *failure; /* one is set once it has come */
};

static void send_changes(struct rpc_client *client, const struct arguments *arguments,
                         char *const *apps, size_t count)
{
    AUTO_BUFFER struct buffer requests = {0};
    for (size_t i = 0; i < count; i++) {
        AUTO_BUFFER struct buffer params = {0};
        params_add_string(&params, "app", apps[i]);
        add_request(&requests, ++client->last_id, arguments->verb->name, slice_of(params.bytes));
    }
    /* A connection that has ended shows when the answers are read. */
    client_write(client, &requests);
}

/* Reads answers, filing each, until that of `index` has come. Request `first_id` is at index 0. */
static void await_outcome(struct rpc_client *client, uint64_t first_id, struct outcome *outcomes,
                          size_t index)
{
    while (!outcomes[index].status && !outcomes[index].failure) {
        struct message answer;
        AUTO_FREE char *cause = NULL;
        if (!client_receive(client, &answer, &cause)) {
            set_error(&outcomes[index].failure, "outcome unknown: %s", cause);
            return;
        }
        int64_t id = (int64_t)(first_id + index);
        value_integer(answer.id, &id);
        if (answer.method.bytes || (uint64_t)id < first_id || (uint64_t)id > client->last_id)
            continue;
        struct outcome *outcome = &outcomes[(uint64_t)id - first_id];
        struct slice result;
        if (response_result(&answer, &result, &outcome->failure) == 0)
            outcome->status = copy_bytes(result.bytes, result.length);
    }
}

/* The outcomes are printed in the order of `apps`. With `among_others`, a failure names its app. */
static int change_together(struct rpc_client *client, const struct arguments *arguments,
                           char *const *apps, size_t count, bool among_others)
{
    uint64_t first_id = client->last_id + 1;
    AUTO_FREE struct outcome *outcomes = allocate(count, sizeof *outcomes);
    send_changes(client, arguments, apps, count);
    int status = EXIT_DONE;
    for (size_t i = 0; i < count; i++) {
        await_outcome(client, first_id, outcomes, i);
        if (outcomes[i].failure)
            status = complain(EXIT_FAILED, "%s%s%s", among_others ? apps[i] : "",
                              among_others ? ": " : "", outcomes[i].failure);
        else
            print_change(arguments, slice_of(outcomes[i].status));
    }
    for (size_t i = 0; i < count; i++) {
        free(outcomes[i].status);
        free(outcomes[i].failure);
    }
    return status;
}

/* A restart or a recycle rolls from one app to the next, so that the others go on serving. */
static int change_matches(struct rpc_client *client, const struct arguments *arguments,
                          const struct strings *apps)
{
    const char *verb = arguments->verb->name;
    size_t most = same_string(verb, "start") || same_string(verb, "stop") ? MOST_TOGETHER : 1;
    bool several = apps->count > 1 || arguments->operands.count > 1;
    int status = EXIT_DONE;
    for (size_t done = 0, step; done < apps->count; done += step) {
        step = apps->count - done < most ? apps->count - done : most;
        int outcome = change_together(client, arguments, apps->items + done, step, several);
        status = status == EXIT_DONE ? outcome : status;
    }
    return status;
}

int verb_change(const struct arguments *arguments)
{
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    bool starts = same_string(arguments->verb->name, "start");
    int status = (starts ? reach_patiently : reach)(&client, arguments);
    size_t count = arguments->operands.count;
    AUTO_FREE struct strings *matches = allocate(count, sizeof *matches);
    for (size_t i = 0; i < count && status == EXIT_DONE; i++)
        status = expand(&client, arguments, arguments->operands.items[i], &matches[i]);
    bool understood = status == EXIT_DONE;
    for (size_t i = 0; i < count; i++) {
        int outcome = understood ? change_matches(&client, arguments, &matches[i]) : status;
        status = status == EXIT_DONE ? outcome : status;
        strings_free(&matches[i]);
    }
    return status;
}

int verb_reload(const struct arguments *arguments)
{
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", operand(arguments, 0));
    params_add(&params, "progress", "true");
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    return change_app(&client, arguments, "reload", &params);
}

int verb_rollback(const struct arguments *arguments)
{
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", operand(arguments, 0));
    params_add_string(&params, "snapshot", operand(arguments, 1));
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    return change_app(&client, arguments, "rollback", &params);
}

int verb_signal(const struct arguments *arguments)
{
    const char *app = operand(arguments, 0), *name = operand(arguments, 1);
    if (!signal_from_name(name))
        return complain(EXIT_USAGE, "\"%s\" is not a signal%s", name,
                        signal_from_name(app) ? "; the app comes first, as in `molt signal web HUP`"
                                              : ", such as HUP, USR1 or 15");
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", app);
    params_add_string(&params, "signal", name);
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = add_domain_param(&params, arguments);
    if (status == EXIT_DONE)
        status = ask(&client, arguments, "signal", params.bytes, &result);
    if (status != EXIT_DONE)
        return status;
    int64_t count;
    if (!value_integer(result, &count) || count == 0)
        return complain(EXIT_FAILED, "%s has no domain to signal", app);
    if (has_flag(arguments, "json"))
        print_json(result);
    else
        say("%s: sent %s to %lld domain%s", app, name, (long long)count, count == 1 ? "" : "s");
    return EXIT_DONE;
}
