/* Snapshots of a large source. Nothing is deleted until the end, and the disk is synced before each
 * sample, so that none pays for another's work. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/bench/fleet.h"

enum {
    FILES_IN_A_DIRECTORY = 20
};

static void write_tree(const char *tree, size_t files)
{
    for (size_t i = 0; i < files; i++) {
        size_t directory = i / FILES_IN_A_DIRECTORY;
        write_text(text("%s/%zu/%zu/%zu.js", tree, directory / 10, directory % 10, i),
                   text("%*zu\n", (int)(200 + i * 37 % 4000), i));
    }
    put_fixture("bench-module.so", text("%s/module.so", tree), 0, "");
}

static void settle(void)
{
    AUTO_CLOSE int here = open(".", O_RDONLY | O_CLOEXEC);
    /* After a snapshot, molt goes on tidying its store for a while. */
    pause_for(700);
    CHECK(syncfs(here) == 0);
}

static double time_copy(const char *tree)
{
    static unsigned copies;
    settle();
    return time_command(WORDS("cp", "-a", tree, text("copy-%u", ++copies)));
}

static struct fleet *start_on_tree(const char *tree)
{
    settle();
    return start_fleet((struct fleet){.supervisor = &molt_supervisor,
                                      .program = "module.so",
                                      .settings = text("source = \"../%s\";", tree)});
}

static double time_reload(const struct fleet *fleet, const char *tree, int version)
{
    settle();
    talk_to(fleet);
    const char *module = text("%s/module.so", tree);
    remove_tree(module);
    put_fixture("bench-module.so", module, version, "");
    double began = precise_ms();
    time_command(WORDS("molt", "reload", "s0"));
    CHECK(call_number("s0", "version") == version);
    double taken = precise_ms() - began;
    await_report(fleet);
    return taken;
}

Row(2)
{
    size_t files = sized(40000, 1000);
    write_tree("large", files);
    write_tree("small", 10);
    struct measure first = {.work = text("Start on a tree of %zu files", files), .unit = "ms"};
    for (size_t round = 0; round < sized(3, 1); round++) {
        struct fleet *fleet = start_on_tree("large");
        record(&first, "molt", fleet->running - fleet->launched);
        kill_descendants();
        record(&first, "`cp -a`", time_copy("large"));
    }

    struct measure reload = {.work = "One of them changed, `reload` until it answers",
                             .unit = "ms"};
    struct fleet *large = start_on_tree("large"), *small = start_on_tree("small");
    for (int version = 1; version <= (int)sized(11, 3); version++) {
        record(&reload, "molt", time_reload(large, "large", version));
        record(&reload, "molt with 10 files", time_reload(small, "small", version));
    }
    aim_within(&first, "`cp -a`", 1);
    aim_within_plus(&reload, "molt with 10 files", 2, 5);
    print_measure(&first);
    print_measure(&reload);
}
