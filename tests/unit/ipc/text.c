#include <criterion/criterion.h>
#include <string.h>

#include "base/members.h"
#include "base/text.h"

Test(text, a_plain_run_ends_at_the_first_special_byte_wherever_it_is)
{
    char bytes[50];
    for (int byte = 0; byte < 256; byte++) {
        bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        for (size_t at = 0; at < sizeof bytes; at++) {
            memset(bytes, 'x', sizeof bytes);
            bytes[at] = (char)byte;
            if (plain_length(bytes, sizeof bytes) != (plain ? sizeof bytes : at) ||
                plain_length(bytes, at) != at)
                cr_assert_fail("byte %d at %zu", byte, at);
        }
    }
}

Test(text, members_get_their_commas_whatever_their_strings_end_in)
{
    AUTO_BUFFER struct buffer out = {0};
    open_object(&out, NULL);
    add_text_member(&out, "a", "[{");
    open_array(&out, "b");
    add_number_member(&out, NULL, INT64_MIN);
    add_id_member(&out, NULL, 0);
    add_texts_member(&out, NULL, &(struct strings){0});
    close_array(&out);
    add_flag_member(&out, "c", false);
    close_object(&out);
    cr_assert_str_eq(out.bytes, "{\"a\":\"[{\",\"b\":[-9223372036854775808,null,[]],\"c\":false}");
}
