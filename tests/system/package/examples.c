#include "tests/system/package/examples.h"

#include <string.h>

enum {
    NO_SUPERVISOR = 4
};

static struct job *background;

/* Returns what precedes the next `mark`, and moves past that. With none, the rest, and then NULL.
 */
static char *cut(char **rest, const char *mark)
{
    char *piece = *rest, *end = piece ? strstr(piece, mark) : NULL;
    *rest = end ? end + strlen(mark) : NULL;
    if (end)
        *end = '\0';
    return piece;
}

const char *section_of(const char *page, const char *heading)
{
    char *rest = read_bytes(text(SOURCE_DIRECTORY "/%s", page)).bytes;
    cut(&rest, text("\n## %s\n", heading));
    CHECK_SAYING(rest, "%s has no section \"%s\"", page, heading);
    rest = cut(&rest, "\n## ");
    const char *section = cut(&rest, "8080");
    for (unsigned port = free_port(); rest;)
        section = text("%s%u%s", section, port, cut(&rest, "8080"));
    return section;
}

static bool prints(const char *command, const char *expected)
{
    struct outcome outcome = RUN("sh", "-c", command);
    return outcome.status == 0 && same_string(outcome.out, text("%s\n", expected));
}

static void type_command(char *command, const char *expected)
{
    if (has_suffix(command, " &")) {
        command[strlen(command) - strlen(" &")] = '\0';
        background = start_job((struct launch){0}, WORDS("sh", "-c", text("exec %s", command)));
        EVENTUALLY_SAYING(RUN("molt", "status").status != NO_SUPERVISOR, "%s: %s", command,
                          job_err(background));
    } else if (expected) {
        EVENTUALLY_SAYING(prints(command, expected), "`%s` never printed %s\n%s", command, expected,
                          background ? job_err(background) : "");
    } else {
        shell("%s", command);
    }
}

static void type_commands(char *block)
{
    CHECK(!*cut(&block, "$ "));
    for (char *step; (step = cut(&block, "\n$ "));) {
        char *command = cut(&step, "\n");
        type_command(command, step);
    }
}

static const char *file_named_by(char *prose)
{
    if (!has_suffix(prose, "`:\n"))
        return NULL;
    prose[strlen(prose) - strlen("`:\n")] = '\0';
    const char *name = strrchr(prose, '`') + 1;
    return strchr(name, ' ') ? NULL : name;
}

void follow(const char *section)
{
    CHECK(setenv("MOLT_STATE_DIR", sandbox_path(".state"), 1) == 0);
    char *rest = until_test_ends(copy_string(section));
    for (char *prose; (prose = cut(&rest, "\n```")) && rest;) {
        const char *language = cut(&rest, "\n"), *file = file_named_by(prose);
        char *block = cut(&rest, "\n```");
        if (same_string(language, "console"))
            type_commands(block);
        else if (file)
            write_text(file, text("%s\n", block));
    }
    CHECK_SAYING(background, "the text starts no molt");
    CHECK_SAYING(finish_job(background).status == 0, "%s", job_err(background));
}
