/* Many deploys leave nothing behind. */
#include "tests/system/deploy/subject.h"

static void deploy_somehow(int version, const char *behaviour)
{
    static const char *const ways[] = {"cp", "mv", "rsync -I"};
    put_version("next", version, behaviour);
    shell("%s next/%s src/", ways[version % 3], entry);
}

/* A trigger file needs no quiet, as a lone module does not. */
static const char *quick_settings(void)
{
    return kind == COMMAND ? "watch = [\"server\"]; probation = \"1ms\";" : "probation = \"1ms\";";
}

struct footprint {
    size_t processes, supervisor_descriptors, keeper_descriptors;
};

static struct footprint footprint(const struct molt *molt)
{
    return (struct footprint){count_descendants(molt->job->pid),
                              count_descriptors(molt->supervisor),
                              count_descriptors(molt->job->pid)};
}

static void await_footprint(const struct molt *molt, struct footprint before)
{
    EVENTUALLY(footprint(molt).processes <= before.processes);
    EVENTUALLY(footprint(molt).supervisor_descriptors <= before.supervisor_descriptors);
    EVENTUALLY(footprint(molt).keeper_descriptors <= before.keeper_descriptors);
    EVENTUALLY(count_snapshots() <= 6);
    EVENTUALLY(count_entries(text("%s/staging", app_directory())) == 0);
    CHECK(count_entries(text("%s/manifests", app_directory())) <= 6);
}

static void two_hundred_deploys_under_load_fail_no_request(void)
{
    struct molt *molt = start_app(quick_settings());
    deploy_version(2, "");
    struct footprint before = footprint(molt);
    struct load *load = load_app();
    for (int version = 3; version <= 202; version++) {
        deploy_somehow(version, "");
        /* Every other one may be overtaken. */
        if (version % 2 == 0)
            EVENTUALLY(served() == version);
    }
    struct load_report report = finish_flawless_load(load);
    CHECK(report.went_back == 0 && !count_events("app", "rejected"));
    await_version(202);
    await_footprint(molt, before);
}

KindTest(endurance, two_hundred_deploys_under_load_fail_no_request, for_a_module, LONE_MODULE)
KindTest(endurance, two_hundred_deploys_under_load_fail_no_request, for_a_command, COMMAND)

static void deploys_of_which_a_third_are_broken_use_bounded_disk(void)
{
    struct molt *molt = start_app(quick_settings());
    deploy_version(2, "");
    struct footprint before = footprint(molt);
    struct load *load = load_app();
    for (int version = 3; version <= 202; version++) {
        bool broken = version % 3 == 0;
        put_version("src", version, broken ? "start=exit:1" : "");
        EVENTUALLY(broken ? journal_count(text("v%d start", version)) > 0 : served() == version);
    }
    struct load_report report = finish_flawless_load(load);
    for (int version = 3; version <= 202; version += 3)
        CHECK(report.by_version[version] == 0);
    await_footprint(molt, before);
}

KindTest(endurance, deploys_of_which_a_third_are_broken_use_bounded_disk, for_a_module, LONE_MODULE)
KindTest(endurance, deploys_of_which_a_third_are_broken_use_bounded_disk, for_a_command, COMMAND)

static void deploy_with_sibling(int version)
{
    put_fixture("helper.so", "src/libhelper.so", version, "");
    put_fixture("threaded.so", "src/m.so", version, "");
}

SystemTest(endurance, a_cplusplus_module_and_its_sibling_are_new_after_each_of_a_hundred_swaps)
{
    choose_kind(LONE_MODULE);
    deploy_with_sibling(1);
    struct molt *molt = start_app("probation = \"1ms\"; settle = \"1h\";");
    struct footprint before = {0};
    long memory = 0;
    for (int version = 2; version <= 101; version++) {
        deploy_with_sibling(version);
        EVENTUALLY(served() == 1001 * version);
        if (version == 30) {
            await_version(1001 * version);
            before = footprint(molt);
            memory = process_number(molt->supervisor, "RssAnon");
        }
    }
    await_footprint(molt, before);
#ifndef __SANITIZE_ADDRESS__
    EVENTUALLY(process_number(molt->supervisor, "RssAnon") < memory + 1024);
#endif
    CHECK(memory > 0);
}
