#include "base/address.h"
#include "tests/unit/config/loading.h"

Test(units, durations_need_their_units)
{
    static const struct {
        const char *text;
        millis value;
    } good[] = {
        {"0", 0}, {"250ms", 250}, {"1.5s", 1500}, {"1h 30m", 90 * MINUTE}, {"2d", 48 * HOUR}};
    static const char *const bad[] = {"",   "5",    "s",     "-1s", "1s1h",     "1m1m",
                                      "1M", "1e3s", "0.1ms", "1sx", "99999999d"};
    millis value;
    for (size_t i = 0; i < COUNT(good); i++)
        cr_expect(parse_duration(good[i].text, &value) && value == good[i].value, "%s",
                  good[i].text);
    for (size_t i = 0; i < COUNT(bad); i++)
        cr_expect(!parse_duration(bad[i], &value), "%s", bad[i]);
    check_text(duration_label(90 * MINUTE + 5).text, "1h30m");
    check_text(duration_label(1500).text, "1s500ms");
    check_text(duration_label(HOUR + SECOND).text, "1h");
}

Test(units, sizes_count_in_1024s)
{
    static const char *const same[] = {"1048576", "1024kB", "1MB", "1 MiB", "1m"};
    static const char *const bad[] = {"", "MB", "-1", "1iB", "1XB", "1,5MB", "99999999TB"};
    uint64_t value;
    for (size_t i = 0; i < COUNT(same); i++)
        cr_expect(parse_size(same[i], &value) && value == 1 << 20, "%s", same[i]);
    for (size_t i = 0; i < COUNT(bad); i++)
        cr_expect(!parse_size(bad[i], &value), "%s", bad[i]);
    check_text(size_label(1843200).text, "1.8MB");
    check_text(size_label((1 << 20) - 1).text, "1MB");
    check_text(size_label(512).text, "512B");
}

Test(units, addresses_need_no_name_server)
{
    struct address address;
    AUTO_FREE char *error = NULL;
    cr_assert(address_parse("8080", &address, &error) && address.bare && address.port == 8080);
    cr_assert_eq(address.inet.v4.sin_addr.s_addr, htonl(INADDR_LOOPBACK));
    cr_assert(address_parse("[::1]:1", &address, &error) && address.inet.any.sa_family == AF_INET6);
    cr_assert(address_parse("unix:a", &address, &error) && same_string(address.path, "a"));
    static const char *const bad[] = {"",       "0",     "65536",   ":80",
                                      "::1:80", "[]:80", "host:80", "unix:"};
    for (size_t i = 0; i < COUNT(bad); i++)
        cr_expect(!address_parse(bad[i], &address, &error), "%s", bad[i]);
}
