/* apply, upgrade and shutdown: the verbs about the supervisor as a whole. */
#include "fs/install.h"
#include "supervisor/cli/cli.h"

static void print_changes(const json_t *report)
{
    static const char *const kinds[] = {"added", "changed", "removed"};
    const json_t *failed = json_object_get(report, "failed");
    size_t total = json_object_size(failed);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        AUTO_STRINGS struct strings names = json_to_strings(json_object_get(report, kinds[i]));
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
    struct slice result = slice_of(ask(arguments, "apply", params_about(NULL)));
    print_answer(arguments, result, print_changes);
    AUTO_JSON json_t *report = parse_answer(result);
    json_t *failed = json_object_get(report, "failed"), *reason;
    const char *name;
    json_object_foreach (failed, name, reason)
        complain("%s: %s", name, json_is_string(reason) ? json_string_value(reason) : "failed");
    return json_object_size(failed) ? EXIT_FAILED : EXIT_DONE;
}

static void print_successor(const json_t *successor)
{
    say("molt %s has taken over, as process %lld", text_or_dash(successor, "version"),
        integer_member(successor, "pid"));
}

int verb_upgrade(const struct arguments *arguments)
{
    AUTO_FREE char *program = installed_program("molt-supervisor");
    struct buffer params = params_about(NULL);
    add_text_member(&params, "program", program);
    print_answer(arguments, slice_of(ask(arguments, "upgrade", params)), print_successor);
    return EXIT_DONE;
}

int verb_shutdown(const struct arguments *arguments)
{
    AUTO_PROJECT struct project project = find_project();
    if (!named_state_directory(arguments) && !project.folder)
        quit(EXIT_USAGE, "this folder belongs to no project\nTo stop the system's "
                         "supervisor and all its apps, say `molt shutdown --system`.");
    ask(arguments, "shutdown", params_about(NULL));
    /* The connection closes when the last of molt's processes has gone. */
    while (client_receive(&connection, -1))
        continue;
    return EXIT_DONE;
}
