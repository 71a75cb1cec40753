/* `molt inspect`. */
#include "base/json.h"
#include "base/units.h"
#include "supervisor/cli/connection.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/verbs.h"

static void say_text(const char *label, const char *text)
{
    if (text && *text)
        say("  %-10s %s", label, text);
}

static struct label size_at(const json_t *memory, const char *name)
{
    return size_label((uint64_t)integer_member(memory, name));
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
        say("  memory     %s private, %s shared", size_at(memory, "private").text,
            size_at(memory, "shared").text);
    else
        say_text("memory", "unknown: molt cannot read the process's maps");
    say_libraries(json_object_get(domain, "libraries"));
}

int verb_inspect(const struct arguments *arguments)
{
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", operand(arguments, 0));
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = ask(&client, arguments, "inspect", params.bytes, &result);
    if (status != EXIT_DONE)
        return status;
    if (has_flag(arguments, "json")) {
        print_json(result);
        return EXIT_DONE;
    }
    AUTO_JSON json_t *app = json_loadb(result.bytes, result.length, 0, NULL);
    const json_t *domains = json_object_get(app, "domains"), *held = json_object_get(app, "held");
    for (size_t i = 0; i < json_array_size(domains); i++)
        say_domain(json_array_get(domains, i));
    if (!json_array_size(domains))
        say("%s has no domains", operand(arguments, 0));
    if (json_is_object(held))
        say("domain %lld has crashed, and is held for a debugger: gdb -p %lld",
            integer_member(held, "domain"), integer_member(held, "pid"));
    return EXIT_DONE;
}
