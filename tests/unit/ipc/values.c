#include <criterion/criterion.h>
#include <string.h>

#include "base/json.h"
#include "ipc/message.h"

static const char *const samples[] = {
    "{\"a\":[1,-2.5e+3,true,false,null],\"b\":{\"a\":\"inner\"},\"c\":"
    "\"x\\n\\u00e9\\ud83d\\ude00\"}",
    " [ 0 , -0.0 , 1E-2 , \"\" , { } , [ ] ]\r\n",
    "\"eight bytes and more, \xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80 \\\" \\\\ \\/ \\b\\f\\r\\t\"",
    "{\"\\u0061\":9223372036854775807,\"b\":-9223372036854775808,\"a\":12}",
    "-120",
};

static bool passes(const char *text)
{
    AUTO_FREE char *error = NULL;
    return value_check(slice_of(text), &error);
}

static void mutate(struct buffer *text, unsigned *seed)
{
    static const char likely[] = "{}[]\",:\\ue-+.0129 \ndDtfn\x01\x7f\x80\xc3\xed\xf4";
    size_t at = (size_t)rand_r(seed) % text->length;
    char byte = likely[(size_t)rand_r(seed) % strlen(likely)];
    if (rand_r(seed) % 4 == 0)
        byte = (char)(1 + rand_r(seed) % 255);
    int kind = rand_r(seed) % 8;
    if (kind < 4) {
        text->bytes[at] = byte;
    } else if (kind < 6) {
        buffer_add(text, " ", 1);
        memmove(text->bytes + at + 1, text->bytes + at, text->length - at - 1);
        text->bytes[at] = byte;
    } else if (kind < 7 && text->length > 1) {
        memmove(text->bytes + at, text->bytes + at + 1, text->length-- - at);
    } else {
        text->length = at + 1;
    }
}

static json_t *oracle(struct slice text, json_error_t *error)
{
    return json_loadb(text.bytes, text.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, error);
}

static void compare_reading(struct slice text, json_t *expected)
{
    AUTO_FREE char *string = value_string(text);
    const char *wanted = json_string_value(expected);
    if (wanted && strlen(wanted) != json_string_length(expected))
        wanted = NULL;
    int64_t integer = 0;
    bool same = same_string(string, wanted) && (!wanted || value_is(text, wanted)) &&
                value_integer(text, &integer) == json_is_integer(expected) &&
                integer == json_integer_value(expected);
    if (!same)
        cr_assert_fail("misread: %.*s", (int)text.length, text.bytes);

    const char *name;
    json_t *member;
    json_object_foreach (expected, name, member) {
        struct slice found = value_member(text, name);
        AUTO_JSON json_t *value = oracle(found, NULL);
        if (!json_equal(value, member))
            cr_assert_fail("wrong \"%s\" in %.*s", name, (int)text.length, text.bytes);
        compare_reading(found, member);
    }
}

Test(values, the_scanner_agrees_with_jansson)
{
    unsigned seed = 1;
    size_t accepted = 0;
    for (size_t round = 0; round < 100000; round++) {
        AUTO_BUFFER struct buffer text = {0};
        buffer_add_string(&text, samples[round % COUNT(samples)]);
        for (size_t changes = round / COUNT(samples) % 4; changes--;)
            mutate(&text, &seed);
        /* With nothing after it, so that a sanitizer sees a read past the end. */
        AUTO_FREE char *exact = memcpy(allocate(text.length, 1), text.bytes, text.length);
        struct slice slice = {exact, text.length};

        json_error_t complaint;
        AUTO_JSON json_t *expected = oracle(slice, &complaint);
        AUTO_FREE char *error = NULL;
        bool valid = value_check(slice, &error);
        if (!expected && (json_error_code(&complaint) == json_error_numeric_overflow ||
                          json_error_code(&complaint) == json_error_null_byte_in_key))
            continue; /* limits of jansson's, not of JSON's */
        if (valid != (expected != NULL))
            cr_assert_fail("%.*s: %s", (int)slice.length, exact, valid ? complaint.text : error);
        if (valid)
            compare_reading(slice, expected);
        accepted += valid;
    }
    cr_assert(accepted > 30000 && accepted < 70000, "%zu", accepted);
}

Test(values, every_byte_is_judged_at_every_place_in_a_long_string)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        for (size_t at = 1; at <= 17; at++) {
            char text[] = "\"qqqqqqqqqqqqqqqqqqqqqqqq\"";
            text[at] = (char)byte;
            AUTO_FREE char *error = NULL;
            bool plain = byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
            cr_assert(value_check((struct slice){text, sizeof text - 1}, &error) == plain);
        }
    }
}

Test(values, nesting_has_a_limit)
{
    char text[2 * NESTING_LIMIT + 3] = "";
    memset(text, '[', NESTING_LIMIT + 1);
    memset(text + NESTING_LIMIT + 1, ']', NESTING_LIMIT + 1);
    cr_assert(!passes(text));
    text[2 * NESTING_LIMIT + 1] = '\0';
    cr_assert(passes(text + 1));
}

Test(values, an_error_says_what_and_where)
{
    static const char *const cases[][2] = {
        {"{\"a\" 1}", "expected ':' at byte 6"},
        {"[1,]", "expected a value at byte 4"},
        {"\"\xff\"", "bytes that are not UTF-8 at byte 2"},
        {"[1", "expected ',' or ']' at the end of the text"},
        {"1 2", "more after the value at byte 3"},
        {NULL, "expected a value at the end of the text"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *error = NULL;
        cr_assert(!value_check(slice_of(cases[i][0]), &error));
        cr_assert_str_eq(error, cases[i][1]);
    }
}

Test(values, what_does_not_fit_is_valid_but_not_misread)
{
    int64_t integer;
    cr_assert(passes("1e999") && passes("9223372036854775808") && passes("\"a\\u0000b\""));
    cr_assert(!value_integer(slice_of("9223372036854775808"), &integer));
    cr_assert(!value_integer(slice_of(NULL), &integer));
    cr_assert_null(value_string(slice_of("\"a\\u0000b\"")));
    cr_assert(!value_is(slice_of("\"a\\u0000b\""), "a"));
    cr_assert(!value_is(slice_of("\"a\""), "ab") && !value_is(slice_of("\"ab\""), "a"));
    cr_assert_null(value_member(slice_of("{\"b\":{\"a\":1}}"), "a").bytes);
    cr_assert_null(value_member(slice_of("[{\"a\":1}]"), "a").bytes);
}
