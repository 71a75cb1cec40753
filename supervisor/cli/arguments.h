/* A command line, read against its verb's entry in the table. */
#pragma once

#include "base/strings.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2, /* or a bad config */
    EXIT_NOT_RUNNING = 3,
    EXIT_NO_SUPERVISOR = 4,
};

struct flag {
    const char *name;  /* without its dashes */
    const char *value; /* what help calls its value; NULL if it takes none */
    const char *help;
    char letter;
    bool repeats;
};

/* What becomes of the words that are not a verb's own. */
enum tail {
    TAIL_NONE,
    TAIL_COMMAND,   /* those after "--" are a command */
    TAIL_ARGUMENTS, /* all after the first operand are that operand's arguments */
};

struct arguments;

struct verb {
    const char *name;
    const char *operands; /* as help shows them, which also says how many there may be */
    size_t most;          /* a bound on those that end in "..."; 0 for none */
    enum tail tail;
    int (*perform)(const struct arguments *arguments); /* returns an enum exit_status */
    const struct flag *const *flags;                   /* ends in NULL; may be NULL */
    const char *summary;
    const char *details; /* may be NULL */
};

struct arguments {
    const struct verb *verb;
    struct strings operands;
    struct strings tail;
    struct strings flags, values; /* side by side; a flag that takes no value has "" */
};

/* The flags that every verb takes. Ends in NULL. */
extern const struct flag *const common_flags[];

/* Where the verb is among `words`, which end in NULL; at that end if there is none. */
size_t verb_position(char *const *words);
/* Reads all the words but the verb, for `arguments->verb`. */
bool arguments_read(struct arguments *arguments, char *const *words, char **error);
void arguments_free(struct arguments *arguments);

/* How many operands a form such as "APP [KEY [JSON]]" or "APP..." takes. */
void count_operands(const char *form, size_t *least, size_t *most);
/* NULL where it was not given. */
const char *operand(const struct arguments *arguments, size_t index);
const char *flag_value(const struct arguments *arguments, const char *name);
bool has_flag(const struct arguments *arguments, const char *name);
bool parse_number(const char *text, long long *number);
