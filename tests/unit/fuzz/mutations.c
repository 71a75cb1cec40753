/* A short, seeded run of every fuzz target, on its seeds and blind mutations of them. */
#include <string.h>

#include "fs/file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/sandbox.h"
#include "tests/support/waiting.h"

enum {
    MUTANTS = 600
};

static size_t roll(unsigned *dice, size_t sides)
{
    return (size_t)rand_r(dice) % sides;
}

static void mutate(struct buffer *input, unsigned *dice)
{
    static const char special[] = "\0\n\r\"'\\{}[]()%$#;=:,*/-09e\xff\xc3";
    size_t at = roll(dice, input->length), from = roll(dice, input->length);
    size_t room = input->length - (at > from ? at : from);
    switch (roll(dice, 8)) {
    case 0:
        input->length = at + 1;
        break;
    case 1:
    case 2:
        memmove(input->bytes + at, input->bytes + from, roll(dice, room) % 24);
        break;
    case 3:
        input->bytes[at] = (char)roll(dice, 256);
        break;
    default:
        input->bytes[at] = special[roll(dice, sizeof special - 1)];
    }
}

Test(fuzz, no_parser_fails_on_mutations_of_its_seeds, .init = sandbox_open, .fini = sandbox_close)
{
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        const char *directory = text("%s/tests/fuzz/seeds/%s", SOURCE_DIRECTORY, target->name);
        AUTO_STRINGS struct strings names = {0};
        cr_assert(list_directory(directory, &names) && names.count, "%s has no seed", target->name);
        EACH_STRING (name, &names) {
            struct buffer seed = read_bytes(text("%s/%s", directory, name));
            unsigned dice = 1;
            for (unsigned round = 0; round < MUTANTS; round++) {
                AUTO_BUFFER struct buffer input = {0};
                buffer_add(&input, seed.bytes, seed.length);
                for (unsigned changes = round % 4; changes; changes--)
                    mutate(&input, &dice);
                target->run((struct slice){input.bytes, input.length});
            }
        }
    }
}
