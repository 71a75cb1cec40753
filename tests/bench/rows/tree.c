/* Snapshots of a large source. Nothing is deleted until the end, and the disk is synced before each
 * sample, so that none pays for another's work. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/bench/fleet.h"

enum {
    FILES_IN_A_DIRECTORY = 20
};

static void write_tree(size_t files)
{
    for (size_t i = 0; i < files; i++) {
        size_t directory = i / FILES_IN_A_DIRECTORY;
        write_text(text("tree/%zu/%zu/%zu.js", directory / 10, directory % 10, i),
                   text("%*zu\n", (int)(200 + i * 37 % 4000), i));
    }
    put_fixture("bench-module.so", "tree/module.so", 0, "");
}

static void settle(void)
{
    AUTO_CLOSE int here = open(".", O_RDONLY | O_CLOEXEC);
    /* After a snapshot, molt links a spare tree for the next one. */
    pause_for(700);
    CHECK(syncfs(here) == 0);
}

static double time_copy(const char *options, const char *tree)
{
    static unsigned copies;
    settle();
    return time_command(WORDS("cp", options, tree, text("copy-%u", ++copies)));
}

static struct fleet *start_on_tree(void)
{
    settle();
    return start_fleet((struct fleet){.supervisor = &molt_supervisor,
                                      .program = "module.so",
                                      .settings = "source = \"../tree\";"});
}

static double time_reload(int version)
{
    settle();
    remove_tree("tree/module.so");
    put_fixture("bench-module.so", "tree/module.so", version, "");
    double began = precise_ms();
    time_command(WORDS("molt", "reload", "s0"));
    CHECK(call_number("s0", "version") == version);
    return precise_ms() - began;
}

Row(2)
{
    size_t files = sized(20000, 1000);
    write_tree(files);
    struct measure first = {.work = text("Start on a tree of %zu files", files), .unit = "ms"};
    for (size_t round = 0; round < sized(3, 1); round++) {
        struct fleet *fleet = start_on_tree();
        record(&first, "molt", fleet->running - fleet->launched);
        kill_descendants();
        record(&first, "`cp -a`", time_copy("-a", "tree"));
    }

    struct measure reload = {.work = "One of them changed, `reload` until it answers",
                             .unit = "ms"};
    struct fleet *fleet = start_on_tree();
    talk_to(fleet);
    for (int version = 1; version <= (int)sized(11, 3); version++) {
        record(&reload, "molt", time_reload(version));
        await_report(fleet);
        /* Linking to the source would change its files' times under molt's eyes. */
        record(&reload, "`cp -al`", time_copy("-al", "copy-1"));
    }
    aim_within(&first, "`cp -a`", 1);
    aim_to_beat(&reload, "`cp -al`", 2);
    print_measure(&first);
    print_measure(&reload);
}
