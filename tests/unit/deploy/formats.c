#include <string.h>
#include <sys/mman.h>

#include "supervisor/libraries/elf.h"
#include "supervisor/libraries/plan.h"
#include "supervisor/snapshots/internal.h"
#include "tests/unit/deploy/rig.h"

static bool elf_parse(const char *bytes, size_t length, struct elf_needs *needs)
{
    AUTO_CLOSE int fd = memfd_create("elf", MFD_CLOEXEC);
    cr_assert(write_all(fd, bytes, length));
    return elf_read(fd, needs);
}

RigTest(formats, a_mangled_elf_file_is_never_read_out_of_bounds)
{
    struct buffer whole = read_bytes(fixture("needy.so"));
    AUTO_ELF_NEEDS struct elf_needs needs = {0};
    cr_assert(elf_parse(whole.bytes, whole.length, &needs));
    cr_assert(strings_contain(&needs.libraries, "libhelper.so"));
    unsigned seed = 1, parsed = 0;
    for (int round = 0; round < 2000; round++) {
        size_t length = round % 2 ? whole.length : (size_t)rand_r(&seed) % whole.length + 1;
        AUTO_FREE char *bytes = memcpy(allocate(length, 1), whole.bytes, length);
        for (int i = 0; i < 8; i++)
            bytes[(size_t)rand_r(&seed) % (length < 2000 ? length : 2000)] = (char)rand_r(&seed);
        AUTO_ELF_NEEDS struct elf_needs mangled = {0};
        parsed += elf_parse(bytes, length, &mangled);
    }
    cr_assert(parsed > 0 && parsed < 2000);
}

RigTest(formats, a_manifest_is_whole_or_lost_and_a_newer_one_is_left_alone)
{
    write_text("src/a", "1");
    const char *id = deploy(), *path = text("state/manifests/%s", id);
    struct buffer whole = read_bytes(path);
    for (size_t length = 0; length <= whole.length; length++) {
        AUTO_LISTING struct listing listing = {0};
        cr_assert_eq(manifest_parse(whole.bytes, length, &listing),
                     length == whole.length ? MANIFEST_READ : MANIFEST_LOST);
    }
    write_text(path, "molt manifest 2\nwho knows");
    EXPECT_WORDS(check(id, 1).message, "newer molt");
    prune_but(NULL);
    cr_assert(exists(path) && exists(in_tree(id, "a")));
}

static struct library_plan plan_for(const char *flags)
{
    copy_file(fixture("helper.so"), "src/lib/libhelper.so");
    copy_file(fixture("helper.so"), "outside/libhelper.so");
    shell("cc -shared -o src/m.so -Wl,--no-as-needed src/lib/libhelper.so %s", flags);
    struct library_plan plan;
    const char *place = until_test_ends(store_path(store, deploy()));
    const char *source = request.settings->source;
    plan_libraries(&(struct source_paths){source, source}, place, text("%s/m.so", place), true,
                   &plan);
    return plan;
}

static void expect_plan(struct library_plan plan, const char *directories, const char *preload)
{
    cr_expect_str_eq(until_test_ends(strings_join(&plan.directories, ":")), directories);
    cr_expect_str_eq(until_test_ends(strings_join(&plan.preload, ":")), preload);
    strings_free(&plan.directories);
    strings_free(&plan.preload);
}

RigTest(formats, run_paths_lead_into_the_snapshot_or_where_they_led_before)
{
    expect_plan(plan_for("-Wl,-rpath,'$ORIGIN/lib'"), "", "");
    struct library_plan plan = plan_for("-Wl,--enable-new-dtags,-rpath,$PWD/src/lib");
    expect_plan(plan, in_tree(request.current, "lib"), "");
    plan = plan_for("-Wl,--disable-new-dtags,-rpath,$PWD/src/lib");
    expect_plan(plan, in_tree(request.current, "lib"), "libhelper.so");
    expect_plan(plan_for("-Wl,-rpath,'$ORIGIN/../outside'"), sandbox_path("outside"), "");
    shell("cc -xc -shared -o src/nameless.so /dev/null");
    plan = plan_for("$PWD/src/nameless.so");
    expect_plan(plan, "", in_tree(request.current, "nameless.so"));
}
