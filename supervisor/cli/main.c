/* `molt`: from a command line to its verb, or to help. What to do is the supervisor's to decide. */
#include "base/spelling.h"
#include "supervisor/cli/cli.h"

enum {
    USAGE_WIDTH = 24
};

/* What users of supervisorctl and pm2 type. */
static const struct synonym familiar_verbs[] = {
    {"list", "status"},   {"ls", "status"},   {"ps", "status"},         {"describe", "status"},
    {"show", "status"},   {"tail", "logs"},   {"reread", "apply"},      {"update", "apply"},
    {"deploy", "reload"}, {"delete", "stop"}, {"version", "--version"}, {NULL, NULL},
};

static const struct verb *find_verb(const char *name)
{
    for (const struct verb *verb = verbs; verb->name; verb++)
        if (same_string(verb->name, name))
            return verb;

    struct spelling spelling = {.wrong = name};
    for (const struct verb *verb = verbs; verb->name; verb++)
        spelling_consider(&spelling, verb->name);
    spelling_translate(&spelling, familiar_verbs);
    quit(EXIT_USAGE, "there is no verb \"%s\"%s", name,
         spelling.best ? spelling_hint(&spelling) : "; `molt --help` lists them");
}

static void print_flags(const struct flag *const *flags)
{
    for (; flags && *flags; flags++) {
        const struct flag *flag = *flags;
        AUTO_FREE char *letter = flag->letter ? format("-%c,", flag->letter) : copy_string("");
        AUTO_FREE char *spelling = format("--%s %s", flag->name, flag->value ? flag->value : "");
        printf("  %3s %-18s %s%s\n", letter, spelling, flag->help,
               flag->repeats ? " (repeatable)" : "");
    }
}

static void print_overview(void)
{
    puts("molt is a process supervisor for which copying files over a running app is the deploy.\n"
         "\nUsage: molt VERB [OPTION...]\n\nVerbs:");
    for (const struct verb *verb = verbs; verb->name; verb++) {
        AUTO_FREE char *usage = format("%s %s", verb->name, verb->operands);
        bool fits = strlen(usage) <= USAGE_WIDTH;
        if (!fits)
            printf("  %s\n", usage);
        printf("  %-*s  %s\n", USAGE_WIDTH, fits ? usage : "", verb->summary);
    }
    puts("\nOptions:");
    print_flags(common_flags);
    print_flags((const struct flag *const[]){
        &(struct flag){.name = "version", .help = "Show molt's version"}, NULL});
    puts("\nA verb reaches the supervisor of the project whose folder you are in; elsewhere, the\n"
         "system's. Exit status: 0 done, 1 failed, 2 bad usage or config, 3 an app is not\n"
         "running, 4 no supervisor.");
}

static void print_help(const struct verb *verb)
{
    printf("Usage: molt %s [OPTION...]%s%s\n\n%s.\n", verb->name, *verb->operands ? " " : "",
           verb->operands, verb->summary);
    if (verb->details)
        puts(verb->details);
    puts("\nOptions:");
    print_flags(verb->flags);
    print_flags(common_flags);
}

int verb_help(const struct arguments *arguments)
{
    if (operand(arguments, 0))
        print_help(find_verb(operand(arguments, 0)));
    else
        print_overview();
    return EXIT_DONE;
}

static int without_verb(const char *word)
{
    if (same_string(word, "--version") || same_string(word, "-V"))
        puts("molt " MOLT_VERSION);
    else if (same_string(word, "--help") || same_string(word, "-h"))
        print_overview();
    else
        quit(EXIT_USAGE, "a verb is missing, such as run or status; `molt --help` lists them");
    return EXIT_DONE;
}

static int dispatch(char *const *words)
{
    const char *name = words[verb_position(words)];
    if (!name)
        return without_verb(words[0]);
    static struct arguments arguments; /* needed until the program ends */
    arguments.verb = find_verb(name);
    AUTO_FREE char *error = NULL;
    if (!arguments_read(&arguments, words, &error))
        quit(EXIT_USAGE, "%s\nSee `molt %s --help`.", error, name);
    if (!has_flag(&arguments, "help"))
        return arguments.verb->perform(&arguments);
    print_help(arguments.verb);
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    /* Otherwise a socket or the lock would take a closed one's number, and be printed to. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd) // NOLINT(*-cloexec-open)
            quit(EXIT_FAILED, "cannot open /dev/null: %m");
    return finish_output(dispatch(argc ? argv + 1 : argv));
}
