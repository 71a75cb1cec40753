/* `molt call` and `molt data`. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "supervisor/cli/connection.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/verbs.h"

enum {
    INPUT_STEP = 1 << 16
};

static int read_input(struct buffer *input)
{
    while (input->length <= MESSAGE_LIMIT) {
        ssize_t got = read(STDIN_FILENO, buffer_reserve(input, INPUT_STEP), INPUT_STEP);
        if (got < 0)
            return complain(EXIT_FAILED, "cannot read standard input: %s", strerror(errno));
        buffer_grew(input, (size_t)got);
        if (got == 0)
            return EXIT_DONE;
    }
    return complain(EXIT_USAGE, "the JSON is larger than the limit of %d MiB", MESSAGE_LIMIT >> 20);
}

static int add_json_param(struct buffer *params, const char *name, const char *word)
{
    AUTO_BUFFER struct buffer input = {0};
    bool piped = same_string(word, "-");
    int status = piped ? read_input(&input) : EXIT_DONE;
    if (!word || status != EXIT_DONE)
        return status;
    struct slice json = piped ? (struct slice){input.bytes, input.length} : slice_of(word);
    AUTO_FREE char *error = NULL;
    if (!value_check(json, &error))
        return complain(EXIT_USAGE, "invalid JSON: %s%s", error,
                        piped ? ""
                              : "\nStrings need double quotes, and the shell needs single quotes "
                                "around those:\n'\"text\"' or '{\"name\": \"text\"}'");
    params_add(params, name, json.bytes);
    return EXIT_DONE;
}

static int add_timeout_param(struct buffer *params, const char *text)
{
    millis timeout;
    if (!text)
        return EXIT_DONE;
    if (!parse_duration(text, &timeout) || timeout <= 0)
        return complain(EXIT_USAGE, "--timeout needs a duration such as 500ms or 2m, not \"%s\"",
                        text);
    AUTO_FREE char *number = format("%lld", (long long)timeout);
    params_add(params, "timeout", number);
    return EXIT_DONE;
}

int verb_call(const struct arguments *arguments)
{
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", operand(arguments, 0));
    params_add_string(&params, "method", operand(arguments, 1));
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = add_domain_param(&params, arguments);
    if (status == EXIT_DONE)
        status = add_timeout_param(&params, flag_value(arguments, "timeout"));
    if (status == EXIT_DONE)
        status = add_json_param(&params, "params", operand(arguments, 2));
    if (status == EXIT_DONE)
        status = ask(&client, arguments, "call", params.bytes, &result);
    if (status == EXIT_DONE)
        print_json(result);
    return status;
}

int verb_data(const struct arguments *arguments)
{
    const char *app = operand(arguments, 0), *key = operand(arguments, 1);
    bool unsetting = has_flag(arguments, "unset"), writing = unsetting || operand(arguments, 2);
    if (unsetting && arguments->operands.count != 2)
        return complain(EXIT_USAGE, "--unset needs APP and KEY, and no value");

    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", app);
    params_add_string(&params, "key", key);
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = add_json_param(&params, "value", operand(arguments, 2));
    if (status == EXIT_DONE)
        status = ask(&client, arguments, writing ? "data.set" : "data.get", params.bytes, &result);
    if (status != EXIT_DONE || writing)
        return status;
    struct slice value = value_member(result, "value");
    if (!value.bytes)
        return complain(EXIT_FAILED, "%s has no data under \"%s\"", app, key ? key : "");
    print_json(value);
    return EXIT_DONE;
}
