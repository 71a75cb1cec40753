/* `molt history` and `molt events`. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/units.h"
#include "supervisor/cli/connection.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/verbs.h"

static struct label local_time(const char *universal)
{
    struct label label = {"-"};
    struct tm parts = {0};
    if (!universal || !strptime(universal, "%Y-%m-%dT%H:%M:%S", &parts))
        return label;
    time_t moment = timegm(&parts);
    if (localtime_r(&moment, &parts))
        strftime(label.text, sizeof label.text, "%Y-%m-%d %H:%M:%S", &parts);
    return label;
}

static void add_detail(struct strings *details, struct slice event, const char *name)
{
    int64_t number;
    AUTO_FREE char *text = value_string(value_member(event, name));
    if (text)
        strings_push(details,
                     same_string(name, "cause") ? format("%s", text) : format("%s %s", name, text));
    else if (value_integer(value_member(event, name), &number))
        strings_push(details, format("%s %lld", name, (long long)number));
}

static void print_event(struct slice event, bool with_app)
{
    AUTO_FREE char *when = value_string(value_member(event, "time"));
    AUTO_FREE char *app = with_app ? value_string(value_member(event, "app")) : NULL;
    AUTO_FREE char *kind = value_string(value_member(event, "event"));
    AUTO_FREE char *message = value_string(value_member(event, "message"));
    AUTO_STRINGS struct strings details = {0};
    add_detail(&details, event, "generation");
    add_detail(&details, event, "cause");
    add_detail(&details, event, "snapshot");
    add_detail(&details, event, "domain");
    AUTO_FREE char *joined = strings_join(&details, ", ");

    AUTO_BUFFER struct buffer line = {0};
    buffer_format(&line, "%s  ", local_time(when).text);
    if (app)
        buffer_format(&line, "%s  ", app);
    buffer_format(&line, "%-11s  %s", kind ? kind : "-", joined);
    if (message && *message)
        buffer_format(&line, "%s%s", *joined ? ": " : "", message);
    AUTO_BUFFER struct buffer out = {0};
    add_lines(&out, line.bytes, "    | ");
    print_buffer(&out);
}

static int ask_about_app(struct rpc_client *client, const struct arguments *arguments,
                         struct slice *result)
{
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", operand(arguments, 0));
    return ask(client, arguments, arguments->verb->name, params.bytes, result);
}

int verb_history(const struct arguments *arguments)
{
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice events;
    int status = ask_about_app(&client, arguments, &events);
    if (status != EXIT_DONE)
        return status;
    if (has_flag(arguments, "json"))
        print_json(events);
    else
        for (struct slice event = {0}; value_next(events, &event);)
            print_event(event, false);
    return EXIT_DONE;
}

int verb_events(const struct arguments *arguments)
{
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = ask_about_app(&client, arguments, &result);
    if (status != EXIT_DONE)
        return status;
    AUTO_FREE char *error = NULL;
    for (struct message message; client_receive(&client, &message, &error);) {
        if (!value_is(message.method, "event") || !message.params.bytes)
            continue;
        if (has_flag(arguments, "json"))
            print_json(message.params);
        else
            print_event(message.params, true);
        if (fflush(stdout) != 0)
            return EXIT_FAILED;
    }
    return complain(EXIT_NO_SUPERVISOR, "%s", error);
}
