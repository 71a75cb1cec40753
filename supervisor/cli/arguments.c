/* A command line, read against its verb's entry in the table. */
#include <ctype.h>

#include "base/spelling.h"
#include "supervisor/cli/cli.h"

const struct flag *const common_flags[] = {
    &(const struct flag){.name = "state-dir",
                         .value = "DIR",
                         .help = "The supervisor's state directory; or set MOLT_STATE_DIR"},
    &(const struct flag){.name = "system", .help = "Mean the system's supervisor"},
    &(const struct flag){.name = "help", .letter = 'h', .help = "Show this help"},
    NULL,
};

/* "-" stands for standard input, and "-5" is JSON. */
static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

size_t verb_position(char *const *words)
{
    size_t at = 0;
    while (words[at] && looks_like_flag(words[at]))
        at += same_string(words[at], "--state-dir") && words[at + 1] ? 2 : 1;
    return at;
}

static const struct flag *find_flag(const struct flag *const *flags, const char *word)
{
    for (; flags && *flags; flags++)
        if (same_string(after_prefix(word, "--"), (*flags)->name) ||
            (word[1] == (*flags)->letter && (!word[2] || (*flags)->value)))
            return *flags;
    return NULL;
}

static void add_flag_names(struct strings *names, const struct flag *const *flags)
{
    for (; flags && *flags; flags++)
        strings_push(names, format("--%s", (*flags)->name));
}

static bool refuse_flag(const struct verb *verb, const char *word, char **error)
{
    AUTO_STRINGS struct strings names = {0};
    add_flag_names(&names, verb->flags);
    add_flag_names(&names, common_flags);
    struct spelling spelling = {.wrong = word};
    EACH_STRING (name, &names)
        spelling_consider(&spelling, name);
    if (spelling.best)
        return FAIL(error, "%s has no option %s; did you mean %s?", verb->name, word,
                    spelling.best);
    return FAIL(error, "%s has no option %s%s", verb->name, word,
                verb->tail == TAIL_COMMAND ? "; a command goes after --" : "");
}

/* Leaves `*at` on the last word that it used. */
static bool read_flag(struct arguments *arguments, char *const *words, size_t *at, char **error)
{
    const char *equals = strchrnul(words[*at], '=');
    AUTO_FREE char *word = copy_bytes(words[*at], (size_t)(equals - words[*at]));
    const struct flag *flag = find_flag(arguments->verb->flags, word);
    if (!flag && !(flag = find_flag(common_flags, word)))
        return refuse_flag(arguments->verb, word, error);

    const char *value = "";
    if (flag->value) {
        bool joined = word[1] != '-' && word[2]; /* as in -n20 */
        value = joined ? words[*at] + 2 : *equals ? equals + 1 : words[++*at];
        if (!value || !*value || same_string(value, "--"))
            return FAIL(error, "%s needs a value: %s %s", word, word, flag->value);
        if (!flag->repeats && has_flag(arguments, flag->name))
            return FAIL(error, "%s is given twice", word);
    } else if (*equals) {
        return FAIL(error, "%s takes no value", word);
    }
    strings_add(&arguments->flags, flag->name);
    strings_add(&arguments->values, value);
    return true;
}

void count_operands(const char *form, size_t *least, size_t *most)
{
    *least = *most = 0;
    /* What follows is another form of the same operand, or a command. */
    for (const char *at = form; *at && !strchr("|-", *at); at += strspn(at, " ")) {
        *least += *at != '[';
        *most += 1;
        at += strcspn(at, " ");
    }
    if (strstr(form, "..."))
        *most = SIZE_MAX;
}

static bool check_operands(const struct arguments *arguments, char **error)
{
    const struct verb *verb = arguments->verb;
    size_t least, most;
    count_operands(verb->operands, &least, &most);
    most = verb->most ? verb->most : most;
    if (arguments->operands.count < least)
        return FAIL(error, "%s needs %s", verb->name, verb->operands);
    if (arguments->operands.count > most)
        return FAIL(error, "%s does not expect \"%s\"%s", verb->name, operand(arguments, most),
                    verb->tail == TAIL_COMMAND ? "; a command goes after --" : "");
    return true;
}

bool arguments_read(struct arguments *arguments, char *const *words, char **error)
{
    enum tail tail = arguments->verb->tail;
    size_t verb_at = verb_position(words);
    bool dashes = false;
    for (size_t at = 0; words[at]; at++) {
        if (at == verb_at)
            continue;
        if (tail == TAIL_COMMAND ? dashes : tail == TAIL_ARGUMENTS && arguments->operands.count)
            strings_add(&arguments->tail, words[at]);
        else if (dashes || !looks_like_flag(words[at]))
            strings_add(&arguments->operands, words[at]);
        else if (same_string(words[at], "--"))
            dashes = true;
        else if (!read_flag(arguments, words, &at, error))
            return false;
    }
    if (has_flag(arguments, "help"))
        return true;
    if (has_flag(arguments, "system") && has_flag(arguments, "state-dir"))
        return FAIL(error, "--system and --state-dir each name a supervisor; give one");
    if (tail == TAIL_COMMAND && dashes && !arguments->tail.count)
        return FAIL(error, "there is no command after --");
    return check_operands(arguments, error);
}

const char *operand(const struct arguments *arguments, size_t index)
{
    return index < arguments->operands.count ? arguments->operands.items[index] : NULL;
}

const char *flag_value(const struct arguments *arguments, const char *name)
{
    size_t index = strings_find(&arguments->flags, name);
    return index < arguments->values.count ? arguments->values.items[index] : NULL;
}

bool has_flag(const struct arguments *arguments, const char *name)
{
    return strings_contain(&arguments->flags, name);
}
