#include "tests/system/deploy/subject.h"

#include <sys/stat.h>

#include "fs/file.h"

enum kind kind;
const char *entry;
static const char *address;

void choose_kind(enum kind chosen)
{
    umask(022);
    kind = chosen;
    entry = kind == COMMAND ? "server" : "m.so";
    address = free_address();
}

const char *app_config(const char *settings)
{
    const char *what =
        kind == LONE_MODULE ? "module = \"src/m.so\";"
        : kind == MODULE
            ? "source = \"src\"; module = \"m.so\";"
            : text("source = \"src\"; command = \"./server\"; listen = [\"%s\"];", address);
    return text("{ name = \"app\"; %s %s %s }", what,
                contains(settings, "settle") ? "" : "settle = \"50ms\";", settings);
}

struct molt *start_app(const char *settings)
{
    if (!exists(text("src/%s", entry)))
        put_version("src", 1, "");
    struct molt *molt = start_molt("apps = (%s);", app_config(settings));
    AWAIT_STATE("app", "running");
    return molt;
}

struct buffer version_bytes(int version, const char *behaviour)
{
    return stamped(kind == COMMAND ? "general" : "general.so", version, behaviour);
}

void put_version(const char *directory, int version, const char *behaviour)
{
    (kind == COMMAND ? put_program : put_module)(text("%s/%s", directory, entry), version,
                                                 behaviour);
}

int served(void)
{
    return kind == COMMAND ? served_version(address) : (int)call_number("app", "version");
}

void await_version(int version)
{
    EVENTUALLY_SAYING(served() == version && status_count("app", "domains") == 1 &&
                          status_is("app", "state", "running"),
                      "version %d never served alone", version);
}

void deploy_version(int version, const char *behaviour)
{
    put_version("src", version, behaviour);
    await_version(version);
}

struct load *load_app(void)
{
    return start_load(kind == COMMAND ? (struct load_plan){.address = address, .pause = 5}
                                      : (struct load_plan){.app = "app", .pause = 5});
}

const char *live_snapshot(void)
{
    return status_text("app", "snapshot");
}

const char *live_place(void)
{
    const char *place;
    EVENTUALLY((place = process_variable(domain_pid("app"), "MOLT_SNAPSHOT")));
    return place;
}

const char *app_directory(void)
{
    return until_test_ends(path_directory(until_test_ends(path_directory(live_place()))));
}

size_t count_snapshots(void)
{
    return count_entries(text("%s/snapshots", app_directory()));
}

const char *refusal(struct outcome outcome)
{
    CHECK_SAYING(outcome.status == 1, "status %d: %s%s", outcome.status, outcome.out, outcome.err);
    return outcome.err;
}

void await_source_ahead(const char *words)
{
    EVENTUALLY_SAYING(contains(status_text("app", "source_ahead"), words),
                      "source_ahead never said \"%s\"", words);
}
