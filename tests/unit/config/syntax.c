#include <string.h>

#include "tests/unit/config/loading.h"

ConfigTest(syntax, what_libconfig_would_misread_is_an_error)
{
    static const struct refusal refusals[] = {
        {"a = 1;\nb = 4294967297;", "molt.conf:2: the number 4294967297 is too large for 32 bits"},
        {"a = 2147483648;", "too large for 32 bits"},
        {"a = -2147483649;", "too large for 32 bits"},
        {"a = 0xFFFFFFFF;", "too large for 32 bits"},
        {"a = 9223372036854775808L;", "is too large"},
        {"a = 1e999;", "needs double quotes"},
        {"\n\numask = 022;", "molt.conf:3: 022 has a leading zero"},
        {"a = 1;\n/* b = 2;\nc = 3;", "molt.conf:2: this /* comment is never closed"},
        {"a = 1;\nb = \"x;\nc = \"y\";", "molt.conf:2: a string is not closed"},
        {"a = 1; \"\nb = 2;", "molt.conf:1: expected a key"},
        {"a = \"say \"hello\"\";", "text follows a closing quote"},
        {"a = \"x\\x00y\";", "cannot hold a NUL"},
        {"a = [\"x\" \"y\"];", "a comma is missing"},
        {"a = (\"x\"\n /* */ \"y\");", "molt.conf:1: a comma is missing"},
        {"a = \"node\" \"server.js\";", "two strings in a row"},
    };
    for (size_t i = 0; i < COUNT(refusals); i++)
        check_refused(refusals[i].written, refusals[i].error);

    static const char cut[] = "a = 1;\n\0b = 2;";
    write_bytes("molt.conf", cut, sizeof(cut) - 1, 0644);
    cr_assert(contains(file_error("molt.conf"), "molt.conf:2: a NUL byte"));
}

ConfigTest(syntax, each_syntax_error_has_a_name)
{
    static const struct refusal refusals[] = {
        {"a = 'x';", "not single quotes"},
        {"a = “x”;", "not typographic quotes"},
        {"a =\xc2\xa0 1;", "no-break space"},
        {"\nsettle = 10s;", "molt.conf:2: 10s needs double quotes: \"10s\""},
        {"a = /srv/web;", "/srv/web needs double quotes"},
        {"a = ({ b = 1; },\n);", "molt.conf:1: a trailing comma before )"},
        {"a = [\"x\",];", "a trailing comma before ]"},
        {"a = ({ b = 1; }\n{ b = 2; });", "molt.conf:2: expected a comma or )"},
        {"a = (\n{ b = 1;", "molt.conf:2: this { is never closed"},
        {"a = (\n{ b = 1; }", "molt.conf:1: this ( is never closed"},
        {"a = [1);", "expected a comma or ]"},
        {"a = ;", "expected a value"},
        {"a =", "molt.conf:1: the file ends where a value should be"},
        {"log { size = 1; }", "expected = after log"},
        {"log.size = 1;", "write a group: log = {"},
        {"@include \"/etc\"", "@include is not supported"},
        {"a = 1;\na = 2;", "molt.conf:2: duplicate setting name"},
        {"\xff\xfe"
         "a",
         "UTF-16"},
        {"apps = { name = \"a\"; };", "apps must be a list"},
        {"apps = (\"a\");", "each of apps must be a group"},
        {"defaults = ();", "defaults must be a group"},
    };
    for (size_t i = 0; i < COUNT(refusals); i++)
        check_refused(refusals[i].written, refusals[i].error);
}

ConfigTest(syntax, a_file_means_the_same_however_it_was_saved)
{
    const char *clean = load("apps = (\n{ name = \"a\"; command = \"x y\"; }\n);\n")->apps[0]->text;
    static const char *const variants[] = {
        "\xef\xbb\xbf"
        "apps = (\n{ name = \"a\"; command = \"x y\"; }\n);\n",
        "apps = ( # \"\r\n{ name = \"a\"; command = \"x y\"; }\r\n);\r\n",
        "apps = ( // it's\r{ name = \"a\"; command = \"x y\"; }\r);\r",
        "apps = ({ name = \"a\"; command = \"x y\"; }); # the end",
        "apps : [{ command : \"x \"\n\t\"y\", name = \"a\" }] /* ( */",
    };
    for (size_t i = 0; i < COUNT(variants); i++)
        check_text(load(variants[i])->apps[0]->text, clean);
}

ConfigTest(syntax, an_empty_file_is_not_taken_for_a_wish_to_run_nothing)
{
    check_refused("", "is empty");
    cr_assert_eq(load("apps = ();")->app_count, 0);
}

ConfigTest(syntax, strings_and_numbers_arrive_whole)
{
    const struct settings *app = load_app(
        "command = \"x\"; env = [\"A=# /* \\\" \\\\x00 \\xff\", \"B=a\\.b\"];"
        "data = { big = 4294967297L; low = -2147483648; real = 0.5; mixed = [1, \"x\", TRUE]; };");
    check_text(shown(&app->env), "A=# /* \" \\x00 \xff|B=a\\.b");
    check_text(app->data,
               "{\"big\":4294967297,\"low\":-2147483648,\"mixed\":[1,\"x\",true],\"real\":0.5}");
    check_app_refused("command = \"x\"; data = { a = \"\\xff\"; };", "must be UTF-8");
}

ConfigTest(syntax, each_limit_is_named)
{
    check_refused(text("a = %s", (char *)memset(until_test_ends(allocate(99999, 1)), '(', 99998)),
                  "nest at most 32 deep");
    AUTO_BUFFER struct buffer content = {0};
    for (int i = 0; i <= 2000; i++)
        buffer_format(&content, "k%d = 1;", i);
    check_refused(content.bytes, "at most 2000 keys");
    size_t size = 16 << 20;
    memset(buffer_reserve(&content, size), ' ', size);
    buffer_grew(&content, size);
    check_refused(content.bytes, "limit of 16 MB");
}

ConfigTest(syntax, no_damage_gives_a_bare_syntax_error_or_a_crash)
{
    static const char sample[] =
        "defaults = { log = { keep = 3; }; }; # note\n"
        "apps = ({ name = \"a\"; source = \"s\"; command = \"x 'y'\"; listen = [80, \"[::]:81\"];\n"
        "  health = \"/\"; persist = [\"a/=b\"]; watch = false; /* c */ data = { n = -1.5; }; "
        "});\n";
    static const char noise[] = "\"'\\/*#=:;,.(){}[]\n 0xL-e@$";
    unsigned seed = 1;
    AUTO_JSON json_t *origin = json_pack("{ss}", "file", sandbox_path("molt.conf"));
    for (int round = 0; round < 1500; round++) {
        AUTO_FREE char *damaged = copy_string(sample);
        for (int i = 0; i <= round % 3; i++)
            damaged[(size_t)rand_r(&seed) % (sizeof(sample) - 1)] =
                noise[(size_t)rand_r(&seed) % (sizeof(noise) - 1)];
        write_text("molt.conf", damaged);
        AUTO_FREE char *error = NULL;
        struct config *config = config_load(origin, &error);
        if (!config && (!contains(error, "molt.conf:") || contains(error, "syntax error")))
            cr_assert_fail("%s\ngave: %s", damaged, error);
        config_free(config);
    }
}
