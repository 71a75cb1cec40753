/* `molt inspect`. */
#include "supervisor/cli/cli.h"

static void say_text(const char *label, const char *text)
{
    if (text && *text)
        say("  %-10s %s", label, text);
}

static void say_libraries(const json_t *libraries)
{
    for (size_t i = 0; i < json_array_size(libraries); i++) {
        const json_t *library = json_array_get(libraries, i);
        say("  %-10s %s%s", i ? "" : "libraries", string_member(library, "path"),
            flag_member(library, "shared") ? " (shared)" : "");
    }
}

static void say_domain(const json_t *domain)
{
    say("%s, domain %lld: %s, process %lld, generation %lld", string_member(domain, "name"),
        integer_member(domain, "id"), string_member(domain, "state"), integer_member(domain, "pid"),
        integer_member(domain, "generation"));
    say_text("source", string_member(domain, "source"));
    say_text("snapshot", string_member(domain, "snapshot"));
    if (integer_member(domain, "template"))
        say("  template   process %lld", integer_member(domain, "template"));
    AUTO_STRINGS struct strings methods = json_to_strings(json_object_get(domain, "methods"));
    AUTO_FREE char *names = strings_join(&methods, ", ");
    say_text("methods", names);
    const json_t *handles = json_object_get(domain, "handles");
    say("  handles    %lld issued, %lld held", integer_member(handles, "issued"),
        integer_member(handles, "held"));
    const json_t *memory = json_object_get(domain, "memory");
    if (json_is_object(memory))
        say("  memory     %s private, %s shared", size_member(memory, "private").text,
            size_member(memory, "shared").text);
    else
        say_text("memory", "unknown: molt cannot read the process's maps");
    say_libraries(json_object_get(domain, "libraries"));
}

static void print_app(const json_t *app)
{
    const json_t *domains = json_object_get(app, "domains"), *held = json_object_get(app, "held");
    for (size_t i = 0; i < json_array_size(domains); i++)
        say_domain(json_array_get(domains, i));
    if (!json_array_size(domains))
        say("%s has no domains", string_member(app, "name"));
    if (json_is_object(held))
        say("domain %lld has crashed, and is held for a debugger: gdb -p %lld",
            integer_member(held, "domain"), integer_member(held, "pid"));
}

int verb_inspect(const struct arguments *arguments)
{
    const char *app = ask(arguments, "inspect", params_about(operand(arguments, 0)));
    print_answer(arguments, slice_of(app), print_app);
    return EXIT_DONE;
}
