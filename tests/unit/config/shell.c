#include "supervisor/config/shell.h"
#include "tests/support/jobs.h"
#include "tests/unit/config/loading.h"

static const char *arguments_of(const char *command)
{
    AUTO_STRINGS struct strings arguments = {0};
    AUTO_FREE char *error = NULL;
    return shell_arguments(command, &arguments, &error) ? shown(&arguments) : NULL;
}

ConfigTest(shell, a_shell_runs_only_what_needs_one)
{
    check_text(arguments_of(" node\ta=b 'c d' \"e\\\"$\" "),
               "/bin/sh|-c| node\ta=b 'c d' \"e\\\"$\" ");
    check_text(arguments_of(" node\ta=b 'c $d' \"e\\\"\\f\" g\\ h '' x#y"),
               "node|a=b|c $d|e\"\\f|g h||x#y");
    static const char *const scripts[] = {
        "a | b", "a; b",   "a && b", "a > b",  "a $B", "a *", "a ~",       "a # b", "a `b`", "a\nb",
        "A=1 a", "exec a", "cd a",   "exit 3", ". a",  "! a", "ulimit -n", "a [b]", "(a)",
    };
    for (size_t i = 0; i < COUNT(scripts); i++)
        check_text(arguments_of(scripts[i]), text("/bin/sh|-c|%s", scripts[i]));
}

ConfigTest(shell, words_are_split_as_sh_splits_them)
{
    static const char letters[] = "ab  \t''\"\"\\\\=#~!%-";
    AUTO_BUFFER struct buffer script = {0}, expected = {0};
    buffer_add_string(&script,
                      "show() { printf show; for w; do printf '|%s' \"$w\"; done; echo; }\n");
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        char line[16] = "show ";
        for (size_t i = 5; i + 1 < sizeof(line); i++)
            line[i] = letters[(size_t)rand_r(&seed) % (sizeof(letters) - 1)];
        const char *words = arguments_of(line);
        if (words && !after_prefix(words, "/bin/sh")) {
            buffer_format(&script, "%s\n", line);
            buffer_format(&expected, "%s\n", words);
        }
    }
    cr_assert_gt(occurrences(expected.bytes, "\n"), 300);
    write_text("script", script.bytes);
    check_text(shell("sh script"), expected.bytes);
}
