#include "supervisor/source/pattern.h"
#include "supervisor/source/selection.h"
#include "tests/unit/deploy/rig.h"

RigTest(patterns, globs_mean_what_they_do_in_gitignore)
{
    static const struct {
        const char *pattern, *path;
        bool directory, matches;
    } cases[] = {
        {"*.o", "a/b.o", false, true},    {"*.o", "a.o/b", false, true},
        {"*.o", "a.oo", false, false},    {"/a", "a", false, true},
        {"/a", "b/a", false, false},      {"./a", "b/a", false, false},
        {"a/b", "a/b/c", false, true},    {"a/b", "x/a/b", false, false},
        {"tmp/", "x/tmp", true, true},    {"tmp/", "x/tmp", false, false},
        {"tmp/", "tmp/tmp", false, true}, {"a/*.c", "a/b/c.c", false, false},
        {"a/**/c", "a/c", false, true},   {"a/**/c", "a/b/b/c", false, true},
        {"**/b/c", "b/b/c", false, true}, {"a/**", "a/b/c", false, true},
        {"a/**", "a", true, false},       {"v[0-9]?", "v1x", false, true},
        {"\\*", "a", false, false},       {"*", ".hidden", false, true},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_expect_eq(pattern_matches(cases[i].pattern, cases[i].path, cases[i].directory),
                     cases[i].matches, "%s on %s", cases[i].pattern, cases[i].path);
}

RigTest(patterns, clutter_is_excluded_and_real_dot_files_are_not)
{
    strings_add(&request.settings->exclude, "!keep.log");
    strings_add(&request.settings->persist, "db/app.db");
    struct selection selection;
    selection_init(&selection, request.settings, "/nowhere");
    for (const char *const *path =
             WORDS(".git", "a/x.log", ".a.c.swp", "a.c~", ".#a", "#a#", "a.dpkg-new",
                   ".m.so.a1B2cD", ".molt-hold", "db/app.db", "db/app.db-wal");
         *path; path++)
        cr_expect_not(selection_copies(&selection, *path, false), "%s", *path);
    for (const char *const *path = WORDS(".env", ".env.sample", ".env.prodEU", ".app.config",
                                         ".gitignore", "keep.log", "app.db", ".x.README");
         *path; path++)
        cr_expect(selection_copies(&selection, *path, false), "%s", *path);
    cr_expect(selection_copies(&selection, "node_modules/console.log", true));
    selection_free(&selection);
}
