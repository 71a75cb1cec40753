/* `molt call` and `molt data`. */
#include "supervisor/cli/cli.h"

enum {
    INPUT_STEP = 1 << 16
};

static struct slice read_input(struct buffer *input)
{
    while (input->length <= MESSAGE_LIMIT) {
        ssize_t got = read(STDIN_FILENO, buffer_reserve(input, INPUT_STEP), INPUT_STEP);
        if (got < 0)
            quit(EXIT_FAILED, "cannot read standard input: %m");
        buffer_grew(input, (size_t)got);
        if (got == 0)
            return (struct slice){input->bytes, input->length};
    }
    quit(EXIT_USAGE, "the JSON is larger than the limit of %d MiB", MESSAGE_LIMIT >> 20);
}

static void add_json_param(struct buffer *params, const char *name, const char *word)
{
    AUTO_BUFFER struct buffer input = {0};
    bool piped = same_string(word, "-");
    struct slice json = piped ? read_input(&input) : slice_of(word);
    AUTO_FREE char *error = NULL;
    if (word && !value_check(json, &error))
        quit(EXIT_USAGE, "invalid JSON: %s%s", error,
             piped ? ""
                   : "\nStrings need double quotes, and the shell needs single quotes "
                     "around those:\n'\"text\"' or '{\"name\": \"text\"}'");
    add_value_member(params, name, json);
}

int verb_call(const struct arguments *arguments)
{
    struct buffer params = params_about(operand(arguments, 0));
    add_text_member(&params, "method", operand(arguments, 1));
    add_domain_param(&params, arguments);
    const char *text = flag_value(arguments, "timeout");
    millis timeout = 0;
    if (text && (!parse_duration(text, &timeout) || timeout <= 0))
        quit(EXIT_USAGE, "--timeout needs a duration such as 500ms or 2m, not \"%s\"", text);
    if (text)
        add_number_member(&params, "timeout", timeout);
    add_json_param(&params, "params", operand(arguments, 2));
    print_json(slice_of(ask(arguments, "call", params)));
    return EXIT_DONE;
}

int verb_data(const struct arguments *arguments)
{
    const char *app = operand(arguments, 0), *key = operand(arguments, 1);
    bool unsetting = has_flag(arguments, "unset"), writing = unsetting || operand(arguments, 2);
    if (unsetting && arguments->operands.count != 2)
        quit(EXIT_USAGE, "--unset needs APP and KEY, and no value");

    struct buffer params = params_about(app);
    add_optional_text_member(&params, "key", key);
    add_json_param(&params, "value", operand(arguments, 2));
    const char *result = ask(arguments, writing ? "data.set" : "data.get", params);
    if (writing)
        return EXIT_DONE;
    struct slice value = value_member(slice_of(result), "value");
    if (!value.bytes)
        quit(EXIT_FAILED, "%s has no data under \"%s\"", app, key ? key : "");
    print_json(value);
    return EXIT_DONE;
}
