#include "supervisor/logs/rotated.h"

#include <ctype.h>
#include <inttypes.h>

#include "fs/file.h"

/* 0 unless `entry` is a rotated file of `name`. */
static uint64_t number_of(const char *entry, const char *name)
{
    const char *rest = after_prefix(entry, name);
    if (!rest || rest[0] != '.' || !isdigit((unsigned char)rest[1]))
        return 0;
    char *suffix;
    uint64_t number = strtoull(rest + 1, &suffix, 10);
    return number < INT64_MAX && (!*suffix || same_string(suffix, ".gz")) ? number : 0;
}

static int compare_numbers(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

struct rotated rotated_among(const struct strings *entries, const char *path)
{
    struct rotated list = {.numbers = allocate(entries->count, sizeof(uint64_t))};
    const char *name = path_name(path);
    size_t count = 0;
    EACH_STRING (entry, entries)
        if ((list.numbers[count] = number_of(entry, name)))
            count++;
    qsort(list.numbers, count, sizeof(uint64_t), compare_numbers);
    /* A file is there twice at the end of its compression. */
    for (size_t i = 0; i < count; i++)
        if (list.numbers[i] != rotated_newest(&list))
            list.numbers[list.count++] = list.numbers[i];
    return list;
}

bool rotated_list(const char *path, struct rotated *list)
{
    AUTO_FREE char *directory = path_directory(path);
    AUTO_STRINGS struct strings entries = {0};
    bool listed = list_directory(directory, &entries);
    *list = rotated_among(&entries, path);
    return listed;
}

uint64_t rotated_newest(const struct rotated *list)
{
    return list->count ? list->numbers[list->count - 1] : 0;
}

void rotated_free(struct rotated *list)
{
    free(list->numbers);
    *list = (struct rotated){0};
}

char *rotated_path(const char *path, uint64_t number, bool compressed)
{
    return format("%s.%06" PRIu64 "%s", path, number, compressed ? ".gz" : "");
}
