/* `molt history` and `molt events`. */
#include <time.h>

#include "supervisor/cli/cli.h"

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

static void add_detail(struct strings *details, const json_t *event, const char *name)
{
    const char *text = string_member(event, name);
    if (text)
        strings_push(details,
                     same_string(name, "cause") ? format("%s", text) : format("%s %s", name, text));
    else if (json_is_integer(json_object_get(event, name)))
        strings_push(details, format("%s %lld", name, integer_member(event, name)));
}

static void print_event(const json_t *event, const char *app)
{
    AUTO_STRINGS struct strings details = {0};
    add_detail(&details, event, "generation");
    add_detail(&details, event, "cause");
    add_detail(&details, event, "snapshot");
    add_detail(&details, event, "domain");
    AUTO_FREE char *joined = strings_join(&details, ", ");

    AUTO_BUFFER struct buffer line = {0};
    buffer_format(&line, "%s  ", local_time(string_member(event, "time")).text);
    if (app)
        buffer_format(&line, "%s  ", app);
    buffer_format(&line, "%-11s  %s", text_or_dash(event, "event"), joined);
    const char *message = string_member(event, "message");
    if (message && *message)
        buffer_format(&line, "%s%s", *joined ? ": " : "", message);
    AUTO_BUFFER struct buffer out = {0};
    add_lines(&out, line.bytes, "    | ");
    print_buffer(&out);
}

static void print_history(const json_t *events)
{
    for (size_t i = 0; i < json_array_size(events); i++)
        print_event(json_array_get(events, i), NULL);
}

int verb_history(const struct arguments *arguments)
{
    const char *events = ask(arguments, "history", params_about(operand(arguments, 0)));
    print_answer(arguments, slice_of(events), print_history);
    return EXIT_DONE;
}

static void print_event_with_app(const json_t *event)
{
    print_event(event, string_member(event, "app"));
}

static void on_message(const struct message *message, void *arguments)
{
    if (value_is(message->method, "event") && message->params.bytes)
        print_answer(arguments, message->params, print_event_with_app);
}

int verb_events(const struct arguments *arguments)
{
    ask(arguments, "events", params_about(operand(arguments, 0)));
    connection.heard = on_message;
    connection.context = (void *)arguments;
    while (client_receive(&connection, -1))
        if (fflush(stdout) != 0)
            return EXIT_FAILED;
    quit(EXIT_NO_SUPERVISOR, "%s", connection.broken);
}
