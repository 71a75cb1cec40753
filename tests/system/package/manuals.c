/* That the pages in docs/ have every verb and key is for the suites cli and config to check. */
#include <string.h>

#include "tests/support/harness.h"

/* Each word that `pattern` picks out of a file of the project must be in the man page. */
static void check_page(const char *page, const char *source, const char *pattern)
{
    const char *roff = shell("sed 's/\\\\-/-/g' '" BUILD_DIRECTORY "/share/man/%s'", page);
    CHECK(contains(roff, "SEE ALSO") && !contains(roff, "@include") && !contains(roff, "|---"));
    char *words = until_test_ends(
        copy_string(shell("grep -oP '%s' '" SOURCE_DIRECTORY "/%s'", pattern, source)));
    CHECK(occurrences(words, "\n") > 10);
    for (const char *word; (word = strsep(&words, "\n"));)
        CHECK_SAYING(contains(roff, word), "%s lacks %s", page, word);
}

SystemTest(manuals, the_man_pages_have_every_verb_key_and_function)
{
    check_page("man1/molt.1", "docs/commands.md", "^### \\Kmolt \\w+");
    check_page("man5/molt.conf.5", "docs/settings.md", "^\\| `\\K[\\w.]+");
    check_page("man3/molt-module.3", "runner/include/molt/module.h", "molt_\\w+\\(");
    check_page("man3/libmolt.3", "ipc/libmolt/include/molt/client.h", "molt_\\w+\\(");
}
