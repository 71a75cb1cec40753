#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/memory.h"

#define DAY (24 * HOUR)
/* So that a moment plus a few durations cannot overflow. */
#define LONGEST (36500 * DAY)

struct unit {
    const char *name;
    millis length;
};

static const struct unit time_units[] = {
    {"d", DAY}, {"h", HOUR}, {"m", MINUTE}, {"s", SECOND}, {"ms", 1},
};

static const char size_prefixes[] = "KMGT";

bool parse_unsigned(const char *text, int base, uint64_t most, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return isdigit((unsigned char)*text) && !*end && !errno && *number <= most;
}

/* Reads "12" or "1.5" and moves past it. strtod would also take signs, exponents and "inf". */
static bool read_number(const char **text, long double *number)
{
    const char *at = *text;
    if (!isdigit((unsigned char)*at))
        return false;
    long double digits = 0, scale = 1;
    for (; isdigit((unsigned char)*at); at++)
        digits = digits * 10 + (*at - '0');
    if (at[0] == '.' && isdigit((unsigned char)at[1])) {
        for (at++; isdigit((unsigned char)*at); at++) {
            digits = digits * 10 + (*at - '0');
            scale *= 10;
        }
    }
    *number = digits / scale;
    *text = at + strspn(at, " ");
    return true;
}

/* Looks from `*first` on, and leaves that past the match: units come largest first, each once. */
static millis read_time_unit(const char **text, size_t *first)
{
    size_t length = strspn(*text, "dhms");
    while (*first < COUNT(time_units)) {
        const struct unit *unit = &time_units[(*first)++];
        if (strlen(unit->name) == length && strncmp(*text, unit->name, length) == 0) {
            *text += length + strspn(*text + length, " ");
            return unit->length;
        }
    }
    return 0;
}

bool parse_duration(const char *text, millis *duration)
{
    long double total = 0;
    size_t first = 0;
    for (bool more = strcmp(text, "0") != 0; more; more = *text) {
        long double number;
        if (!read_number(&text, &number))
            return false;
        millis unit = read_time_unit(&text, &first);
        if (!unit)
            return false;
        total += number * (long double)unit;
    }
    if (!(total <= (long double)LONGEST) || (total > 0 && total < 0.5L))
        return false;
    *duration = (millis)(total + 0.5L);
    return true;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    long double number;
    if (!read_number(&text, &number))
        return false;
    const char *prefix = *text ? strchr(size_prefixes, toupper((unsigned char)*text)) : NULL;
    if (prefix)
        number *= (long double)(UINT64_C(1024) << (10 * (prefix - size_prefixes)));
    const char *rest = prefix ? text + 1 : text;
    bool known = !*rest || strcasecmp(rest, "B") == 0 || (prefix && strcasecmp(rest, "iB") == 0);
    if (!known || !(number < 0x1p63L) || (number > 0 && number < 1))
        return false;
    *bytes = (uint64_t)number;
    return true;
}

struct label duration_label(millis duration)
{
    if (duration == NEVER)
        return (struct label){"never"};
    if (duration <= 0)
        return (struct label){"0s"};
    const struct unit *unit = time_units;
    while (duration < unit->length)
        unit++;
    struct label label;
    size_t used = (size_t)snprintf(label.text, sizeof(label.text), "%" PRId64 "%s",
                                   duration / unit->length, unit->name);
    millis rest = duration % unit->length;
    if (rest && rest >= unit[1].length)
        (void)snprintf(label.text + used, sizeof(label.text) - used, "%" PRId64 "%s",
                       rest / unit[1].length, unit[1].name);
    return label;
}

struct label size_label(uint64_t bytes)
{
    struct label label;
    if (bytes < 1024) {
        (void)snprintf(label.text, sizeof(label.text), "%" PRIu64 "B", bytes);
        return label;
    }
    double number = (double)bytes / 1024;
    const char *prefix = "kMGT";
    for (; number >= 1023.5 && prefix[1]; prefix++)
        number /= 1024;
    bool fraction = number < 9.95 && (unsigned)(number * 10 + 0.5) % 10 != 0;
    (void)snprintf(label.text, sizeof(label.text), "%.*f%cB", fraction, number, *prefix);
    return label;
}
