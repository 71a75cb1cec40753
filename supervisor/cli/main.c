/* `molt`: verbs and their printing. What to do is the supervisor's to decide. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/cli/output.h"
#include "supervisor/cli/verbs.h"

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
    __attribute__((cleanup(arguments_free))) struct arguments arguments = {.verb = find_verb(name)};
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
            quit(EXIT_FAILED, "cannot open /dev/null: %s", strerror(errno));
    return finish_output(dispatch(argc ? argv + 1 : argv));
}
