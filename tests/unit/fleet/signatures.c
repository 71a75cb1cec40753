#include <string.h>
#include <sys/stat.h>

#include "plugins/fleet/release/announcement.h"
#include "tests/support/harness.h"

TestSuite(signatures, .init = sandbox_open, .fini = sandbox_close);

static char *error;

static struct secret_key new_key(const char *path)
{
    struct secret_key key;
    cr_assert(keys_generate(path, &error) && secret_key_read(path, &key, &error));
    return key;
}

static struct fleet_release release_of(int64_t number, char content)
{
    struct fleet_release release = {
        .number = number, .origin = number, .size = 7, .snapshot = "abc"};
    memset(release.hash, content, sizeof release.hash - 1);
    return release;
}

static json_t *seal(struct announcement *announcement, const struct secret_key *key)
{
    AUTO_BUFFER struct buffer sealed = {0};
    open_object(&sealed, NULL);
    announcement_seal(announcement, "/molt", "web", key, &sealed);
    close_object(&sealed);
    return json_loads(sealed.bytes, 0, NULL);
}

Test(signatures, what_is_sealed_is_read_back_by_whoever_has_the_public_key)
{
    struct secret_key key = new_key("key");
    new_key("other");
    write_text("both", text("%s%s", read_text("other.pub"), read_text("key.pub")));
    struct public_keys both, other;
    cr_assert(public_keys_read("both", &both, &error) &&
              public_keys_read("other.pub", &other, &error));
    struct announcement sent = {.release = release_of(3, 'c'), .parallel = 2}, read;
    announcement_remember(&sent, release_of(1, 'a'), 5);
    AUTO_JSON json_t *sealed = seal(&sent, &key);

    cr_assert(announcement_verify(sealed, "/molt", "web", &both, &error) &&
              announcement_peek(sealed, &read));
    cr_assert(read.release.number == 3 && read.release.size == 7 && read.parallel == 2);
    cr_assert(read.earlier_count == 1 && same_archive(&read.earlier[0], &sent.earlier[0]));
    cr_assert(!announcement_verify(sealed, "/molt", "web", &other, &error) &&
              contains(error, "another key"));
    cr_assert(!announcement_verify(sealed, "/molt", "shop", &both, &error));
    cr_assert(!announcement_verify(sealed, "/test", "web", &both, &error));
    cr_assert(contains(error, "replay"));
}

Test(signatures, no_byte_of_an_announcement_can_be_changed)
{
    struct secret_key key = new_key("key");
    struct public_keys keys = public_half(&key);
    struct announcement sent = {.release = release_of(3, 'c'), .parallel = 2};
    AUTO_JSON json_t *sealed = seal(&sent, &key);
    AUTO_FREE char *content = copy_string(string_member(sealed, "signed"));
    for (char *at = content; *at; *at++ ^= 1) {
        *at ^= 1;
        json_object_set_new(sealed, "signed", json_string(content));
        cr_assert(!announcement_verify(sealed, "/molt", "web", &keys, &error), "%s", content);
    }
    json_object_del(sealed, "signature");
    cr_assert(!announcement_verify(sealed, "/molt", "web", &keys, &error) &&
              contains(error, "not signed"));
    cr_assert(!announcement_verify(json_null(), "/molt", "web", &keys, &error));
}

Test(signatures, only_the_last_announcement_or_a_later_one_is_fresh)
{
    struct announcement third = {.release = release_of(3, 'c'), .signature = "cc"};
    cr_assert(announcement_is_fresh(&third, 0, NULL, &error));
    cr_assert(announcement_is_fresh(&third, 3, "cc", &error));
    cr_assert(!announcement_is_fresh(&third, 3, "dd", &error));
    cr_assert(!announcement_is_fresh(&third, 4, "dd", &error) && contains(error, "replay"));
}

Test(signatures, earlier_releases_are_the_latest_few_with_no_archive_twice)
{
    struct announcement kept = {0};
    const char *contents = "abcbd";
    for (int i = 0; contents[i]; i++)
        announcement_remember(&kept, release_of(i + 1, contents[i]), 3);
    cr_assert(kept.earlier_count == 3);
    cr_assert(kept.earlier[0].number == 5 && kept.earlier[1].number == 4 &&
              kept.earlier[2].number == 3);
}

Test(signatures, a_key_of_the_wrong_half_or_open_to_all_is_refused)
{
    struct secret_key key = new_key("key");
    struct public_keys keys;
    cr_assert(!secret_key_read("key.pub", &key, &error) && contains(error, "not a secret key"));
    cr_assert(!public_keys_read("key", &keys, &error) && contains(error, "not a public key"));
    cr_assert(chmod("key", 0644) == 0);
    cr_assert(!secret_key_read("key", &key, &error) && contains(error, "open to every user"));
}
