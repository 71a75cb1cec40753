/* `molt fleet`: calls the fleet app, and prints what it answers. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fs/install.h"
#include "supervisor/cli/connection.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/table.h"
#include "supervisor/cli/verbs.h"

/* Packing and uploading take as long as they take; the fleet app has its own limits. */
#define CALL_TIMEOUT_MS "86400000"

static int call_fleet(struct rpc_client *client, const struct arguments *arguments,
                      const char *method, const struct buffer *params, struct slice *result)
{
    const char *app = flag_value(arguments, "via");
    AUTO_BUFFER struct buffer call = {0};
    params_add_string(&call, "app", app ? app : "fleet");
    params_add_string(&call, "method", method);
    params_add(&call, "params", params->bytes);
    params_add(&call, "timeout", same_string(method, "status") ? NULL : CALL_TIMEOUT_MS);
    return ask(client, arguments, "call", call.bytes, result);
}

static char *member_text(struct slice object, const char *name)
{
    struct slice value = value_member(object, name);
    if (!value.bytes || value.bytes[0] == 'n')
        return NULL;
    return value.bytes[0] == '"' ? value_string(value) : copy_bytes(value.bytes, value.length);
}

static void print_heading(struct slice app)
{
    AUTO_FREE char *name = member_text(app, "name");
    AUTO_FREE char *release = member_text(app, "release");
    AUTO_FREE char *origin = member_text(app, "origin");
    AUTO_FREE char *snapshot = member_text(app, "snapshot");
    AUTO_FREE char *phase = member_text(app, "phase");
    AUTO_BUFFER struct buffer line = {0};
    if (release)
        buffer_format(&line, "release %s (snapshot %s", release, snapshot);
    if (origin && !same_string(origin, release))
        buffer_format(&line, ", as in release %s", origin);
    buffer_format(&line, "%s%s", release ? "): " : "no release", phase ? phase : "");
    const char *separator = "; earlier: ";
    for (struct slice item = {0}; value_next(value_member(app, "earlier"), &item); separator = ", ")
        buffer_format(&line, "%s%.*s", separator, (int)item.length, item.bytes);
    say("%s: %s", name, line.bytes);

    AUTO_FREE char *node = member_text(app, "rejected_by");
    AUTO_FREE char *rejection = member_text(app, "rejection");
    AUTO_FREE char *unpublished = member_text(app, "unpublished");
    if (node && rejection)
        say("  rejected by %s: %s", node, rejection);
    if (unpublished)
        say("  the master's snapshot is not published: %s", unpublished);
}

static void print_nodes(struct slice nodes)
{
    static const char *const titles[] = {"NODE", "RELEASE", "STATE", "HEALTH"};
    static const char *const members[] = {"name", "release", "state", "health"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT(titles); i++)
        table_cell(&table, titles[i]);
    table_end_row(&table);
    for (struct slice node = {0}; value_next(nodes, &node);) {
        for (size_t i = 0; i < COUNT(members); i++)
            table_value(&table, value_member(node, members[i]));
        table_end_row(&table);
        table_remark(&table, "", value_member(node, "message"));
    }
    table_print(&table);
}

static int show_status(const struct arguments *arguments)
{
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", operand(arguments, 1));
    struct slice result;
    int status = call_fleet(&client, arguments, "status", &params, &result);
    if (status != EXIT_DONE)
        return status;
    if (has_flag(arguments, "json")) {
        print_json(result);
        return EXIT_DONE;
    }
    size_t shown = 0;
    for (struct slice app = {0}; value_next(value_member(result, "apps"), &app);) {
        if (shown++)
            say("%s", "");
        print_heading(app);
        print_nodes(value_member(app, "nodes"));
    }
    return EXIT_DONE;
}

static void print_lines(struct slice lines)
{
    for (struct slice item = {0}; value_next(lines, &item);) {
        AUTO_FREE char *line = value_string(item);
        say("%s", line ? line : "");
    }
    fflush(stdout);
}

static int await_outcome(struct rpc_client *client, const struct arguments *arguments,
                         const char *release)
{
    bool json = has_flag(arguments, "json");
    AUTO_FREE char *after = NULL;
    for (;;) {
        AUTO_BUFFER struct buffer params = {0};
        params_add_string(&params, "app", operand(arguments, 1));
        params_add(&params, "release", release);
        params_add(&params, "after", after);
        struct slice progress;
        int status = call_fleet(client, arguments, "progress", &params, &progress);
        if (status != EXIT_DONE)
            return status;
        if (json)
            print_json(progress);
        else
            print_lines(value_member(progress, "lines"));
        AUTO_FREE char *outcome = member_text(progress, "outcome");
        AUTO_FREE char *succeeded = member_text(progress, "succeeded");
        if (outcome && !same_string(succeeded, "true"))
            return complain(EXIT_FAILED, "%s", outcome);
        if (outcome && !json)
            say("%s", outcome);
        if (outcome)
            return EXIT_DONE;
        free(after);
        after = member_text(progress, "after");
    }
}

/* publish and rollback. */
static int roll_out(const struct arguments *arguments)
{
    const char *app = operand(arguments, 1), *earlier = operand(arguments, 2);
    long long number = 0;
    if (earlier && (!parse_number(earlier, &number) || number < 1))
        return complain(EXIT_USAGE, "RELEASE is a release's number, not \"%s\"", earlier);
    AUTO_FREE char *digits = earlier ? format("%lld", number) : NULL;
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", app);
    params_add(&params, "release", digits);
    struct slice result;
    int status = call_fleet(&client, arguments, operand(arguments, 0), &params, &result);
    if (status != EXIT_DONE)
        return status;
    AUTO_FREE char *release = member_text(result, "release");
    if (has_flag(arguments, "json"))
        print_json(result);
    else
        say("release %s of %s is announced", release ? release : "?", app);
    fflush(stdout);
    return await_outcome(&client, arguments, release);
}

static int generate_keys(const struct arguments *arguments)
{
    AUTO_FREE char *program = installed_program("molt-fleet-keygen");
    execl(program, program, operand(arguments, 1), (char *)NULL);
    if (errno == ENOENT)
        return complain(EXIT_FAILED, "this molt was built without the fleet, which needs "
                                     "libarchive, libcurl and libsodium");
    return complain(EXIT_FAILED, "cannot run %s: %s", program, strerror(errno));
}

int verb_fleet(const struct arguments *arguments)
{
    static const struct {
        const char *name, *operands;
        size_t least, most;
        int (*perform)(const struct arguments *arguments);
    } actions[] = {
        {"status", "[APP]", 0, 1, show_status},
        {"publish", "APP", 1, 1, roll_out},
        {"rollback", "APP [RELEASE]", 1, 2, roll_out},
        {"keygen", "FILE", 1, 1, generate_keys},
    };
    size_t count = arguments->operands.count - 1;
    for (size_t i = 0; i < COUNT(actions); i++) {
        if (!same_string(operand(arguments, 0), actions[i].name))
            continue;
        if (count < actions[i].least || count > actions[i].most)
            return complain(EXIT_USAGE, "usage: molt fleet %s %s", actions[i].name,
                            actions[i].operands);
        return actions[i].perform(arguments);
    }
    return complain(EXIT_USAGE, "fleet takes status, publish, rollback or keygen, not \"%s\"",
                    operand(arguments, 0));
}
