/* `molt`: verbs and their printing. What to do is the supervisor's to decide. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/cli/output.h"
#include "supervisor/cli/verbs.h"

/* Otherwise a socket or the lock would take a closed one's number, and be printed to. */
static bool fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd) // NOLINT(*-cloexec-open)
            return false;
    return true;
}

static int without_verb(const char *word)
{
    if (same_string(word, "--version") || same_string(word, "-V")) {
        puts("molt " MOLT_VERSION);
        return EXIT_DONE;
    }
    if (same_string(word, "--help") || same_string(word, "-h")) {
        print_overview();
        return EXIT_DONE;
    }
    return complain(EXIT_USAGE,
                    "a verb is missing, such as run or status; `molt --help` lists them");
}

static int dispatch(char *const *words)
{
    const char *name = words[verb_position(words)];
    if (!name)
        return without_verb(words[0]);
    __attribute__((cleanup(arguments_free))) struct arguments arguments = {.verb = find_verb(name)};
    if (!arguments.verb)
        return EXIT_USAGE;
    AUTO_FREE char *error = NULL;
    if (!arguments_read(&arguments, words, &error))
        return complain(EXIT_USAGE, "%s\nSee `molt %s --help`.", error, name);
    if (!has_flag(&arguments, "help"))
        return arguments.verb->perform(&arguments);
    print_help(arguments.verb);
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    if (!fill_standard_descriptors())
        return complain(EXIT_FAILED, "cannot open /dev/null: %s", strerror(errno));
    int status = dispatch(argc ? argv + 1 : argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain(EXIT_FAILED, "cannot write the output: %s", strerror(errno));
    return status;
}
