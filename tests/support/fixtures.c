#include "tests/support/fixtures.h"

#include <stdio.h>
#include <string.h>

#include "tests/fixtures/behaviour.h"
#include "tests/support/waiting.h"

const char *fixture(const char *name)
{
    return text("%s/tests/fixtures/%s", BUILD_DIRECTORY, name);
}

struct buffer stamped(const char *name, int version, const char *behaviour)
{
    struct stamp wanted = {.mark = STAMP_MARK};
    CHECK(strlen(behaviour) < sizeof wanted.behaviour);
    snprintf(wanted.version, sizeof wanted.version, "%d", version);
    snprintf(wanted.behaviour, sizeof wanted.behaviour, "%s", behaviour);

    struct buffer content = read_bytes(fixture(name));
    CHECK_SAYING(content.length, "%s is not built", fixture(name));
    char *place = memmem(content.bytes, content.length, wanted.mark, sizeof wanted.mark);
    CHECK_SAYING(place, "%s has no stamp", name);
    memcpy(place, &wanted, sizeof wanted);
    return content;
}

void put_fixture(const char *name, const char *path, int version, const char *behaviour)
{
    struct buffer content = stamped(name, version, behaviour);
    write_bytes(path, content.bytes, content.length, 0755);
}

void put_module(const char *path, int version, const char *behaviour)
{
    put_fixture("general.so", path, version, behaviour);
}

void put_program(const char *path, int version, const char *behaviour)
{
    put_fixture("general", path, version, behaviour);
}

size_t journal_count(const char *line)
{
    return occurrences(read_text(sandbox_path("journal")), text("%s\n", line));
}
