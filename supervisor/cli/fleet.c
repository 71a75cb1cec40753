/* `molt fleet`: calls the fleet app, and prints what it answers. */
#include "fs/install.h"
#include "supervisor/cli/cli.h"

/* Packing and uploading take as long as they take; the fleet app has its own limits. */
#define CALL_TIMEOUT (24 * HOUR)

/* As `ask`. */
static struct slice call_fleet(const struct arguments *arguments, const char *method,
                               struct buffer params)
{
    const char *app = flag_value(arguments, "via");
    struct buffer call = params_about(app ? app : "fleet");
    add_text_member(&call, "method", method);
    add_raw_member(&call, "params", finish_object(&params));
    buffer_free(&params);
    if (!same_string(method, "status"))
        add_number_member(&call, "timeout", CALL_TIMEOUT);
    return slice_of(ask(arguments, "call", call));
}

static void print_heading(const json_t *app)
{
    json_int_t release = integer_member(app, "release"), origin = integer_member(app, "origin");
    const char *phase = string_member(app, "phase");
    AUTO_BUFFER struct buffer line = {0};
    if (release)
        buffer_format(&line, "release %lld (snapshot %s", release, string_member(app, "snapshot"));
    if (origin && origin != release)
        buffer_format(&line, ", as in release %lld", origin);
    buffer_format(&line, "%s%s", release ? "): " : "no release", phase ? phase : "");
    const json_t *earlier = json_object_get(app, "earlier");
    for (size_t i = 0; i < json_array_size(earlier); i++)
        buffer_format(&line, "%s%lld",
                      i ? ", " : "; earlier: ", json_integer_value(json_array_get(earlier, i)));
    say("%s: %s", string_member(app, "name"), line.bytes);

    const char *node = string_member(app, "rejected_by");
    if (node && string_member(app, "rejection"))
        say("  rejected by %s: %s", node, string_member(app, "rejection"));
    if (string_member(app, "unpublished"))
        say("  the master's snapshot is not published: %s", string_member(app, "unpublished"));
}

static void print_nodes(const json_t *nodes)
{
    static const char *const members[] = {"name", "release", "state", "health"};
    struct table table = table_with_headings("NODE RELEASE STATE HEALTH");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        for (size_t j = 0; j < COUNT(members); j++) {
            AUTO_FREE char *value = json_line(json_object_get(node, members[j]));
            table_value(&table, slice_of(value));
        }
        table_end_row(&table);
        table_remark(&table, "", string_member(node, "message"));
    }
    table_print(&table);
}

static void print_status(const json_t *status)
{
    const json_t *apps = json_object_get(status, "apps");
    for (size_t i = 0; i < json_array_size(apps); i++) {
        const json_t *app = json_array_get(apps, i);
        if (i)
            say("%s", "");
        print_heading(app);
        print_nodes(json_object_get(app, "nodes"));
    }
}

static void show_status(const struct arguments *arguments)
{
    struct slice status = call_fleet(arguments, "status", params_about(operand(arguments, 1)));
    print_answer(arguments, status, print_status);
}

static void print_progress(const json_t *progress)
{
    AUTO_STRINGS struct strings lines = json_to_strings(json_object_get(progress, "lines"));
    EACH_STRING (line, &lines)
        say("%s", line);
    if (string_member(progress, "outcome") && flag_member(progress, "succeeded"))
        say("%s", string_member(progress, "outcome"));
}

static void follow_rollout(const struct arguments *arguments, json_int_t release)
{
    AUTO_JSON json_t *progress = NULL;
    while (!string_member(progress, "outcome")) {
        fflush(stdout);
        struct buffer params = params_about(operand(arguments, 1));
        add_number_member(&params, "release", release);
        if (progress)
            add_number_member(&params, "after", integer_member(progress, "after"));
        struct slice answer = call_fleet(arguments, "progress", params);
        print_answer(arguments, answer, print_progress);
        json_decref(progress);
        progress = parse_answer(answer);
    }
    if (!flag_member(progress, "succeeded"))
        quit(EXIT_FAILED, "%s", string_member(progress, "outcome"));
}

/* publish and rollback. */
static void roll_out(const struct arguments *arguments)
{
    const char *app = operand(arguments, 1), *earlier = operand(arguments, 2);
    uint64_t number = 0;
    if (earlier && (!parse_unsigned(earlier, 10, INT64_MAX, &number) || number < 1))
        quit(EXIT_USAGE, "RELEASE is a release's number, not \"%s\"", earlier);
    struct buffer params = params_about(app);
    if (earlier)
        add_id_member(&params, "release", number);
    struct slice answer = call_fleet(arguments, operand(arguments, 0), params);
    AUTO_JSON json_t *announced = parse_answer(answer);
    if (has_flag(arguments, "json"))
        print_json(answer);
    else
        say("release %lld of %s is announced", integer_member(announced, "release"), app);
    follow_rollout(arguments, integer_member(announced, "release"));
}

static void generate_keys(const struct arguments *arguments)
{
    AUTO_FREE char *program = installed_program("molt-fleet-keygen");
    execl(program, program, operand(arguments, 1), (char *)NULL);
    if (errno == ENOENT)
        quit(EXIT_FAILED, "this molt was built without the fleet, which needs "
                          "libarchive, libcurl and libsodium");
    quit(EXIT_FAILED, "cannot run %s: %m", program);
}

int verb_fleet(const struct arguments *arguments)
{
    static const struct {
        const char *name, *operands;
        void (*perform)(const struct arguments *arguments);
    } actions[] = {
        {"status", "[APP]", show_status},
        {"publish", "APP", roll_out},
        {"rollback", "APP [RELEASE]", roll_out},
        {"keygen", "FILE", generate_keys},
    };
    size_t count = arguments->operands.count - 1, least, most;
    for (size_t i = 0; i < COUNT(actions); i++) {
        if (!same_string(operand(arguments, 0), actions[i].name))
            continue;
        count_operands(actions[i].operands, &least, &most);
        if (count < least || count > most)
            quit(EXIT_USAGE, "usage: molt fleet %s %s", actions[i].name, actions[i].operands);
        actions[i].perform(arguments);
        return EXIT_DONE;
    }
    quit(EXIT_USAGE, "fleet takes status, publish, rollback or keygen, not \"%s\"",
         operand(arguments, 0));
}
