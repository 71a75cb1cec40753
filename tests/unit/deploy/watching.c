#include <fcntl.h>
#include <unistd.h>

#include "supervisor/loop/loop.h"
#include "supervisor/loop/work.h"
#include "tests/unit/deploy/rig.h"

static struct watcher *watcher;
static unsigned settles;
static const char *warning;

static void settled(void *context)
{
    (void)context;
    settles++;
}

static void warn(void *context, const char *message)
{
    (void)context;
    warning = text("%s", message);
}

static const struct watcher_callbacks callbacks = {settled, warn};

/* With a `settle` of an hour, only what is known to be whole gets through. */
static void watch(millis settle)
{
    request.settings->settle = settle;
    watcher = watcher_open(request.settings, &callbacks, NULL);
    spin(10);
    /* A watcher that was slow to set up looks for what it missed, and the source is just made. */
    SPIN_UNTIL(!work_pending());
    watcher_forget(watcher);
}

static const char *waiting_for(void)
{
    return until_test_ends(watcher_waiting_for(watcher));
}

static void expect_deploy(const char *command)
{
    unsigned before = settles;
    shell("%s", command);
    for (millis since = monotonic_now(); settles == before; spin(1))
        cr_assert(monotonic_now() - since < PATIENCE, "%s: %s", command, waiting_for());
    spin(20);
    cr_assert_eq(settles, before + 1, "%s", command);
}

/* `reason` is NULL where the change should not even be pending. */
static void expect_none(const char *command, const char *reason)
{
    unsigned before = settles;
    shell("%s", command);
    spin(80);
    if (reason)
        SPIN_UNTIL(contains(waiting_for(), reason));
    else
        cr_assert_null(waiting_for(), "%s: %s", command, waiting_for());
    cr_assert_eq(settles, before, "%s", command);
}

RigTest(watching, every_kind_of_change_in_a_tree_is_seen_and_nothing_else)
{
    strings_add(&request.settings->persist, "app.db");
    selection_ignore(sandbox_path("src/state"));
    watch(20);
    expect_deploy("mkdir -p src/a/b; echo 1 > src/a/b/c");
    expect_deploy("echo 2 > src/a/b/c");
    expect_deploy("mv src/a src/z");
    expect_deploy("chmod +x src/z/b/c");
    expect_deploy("ln src/z/b/c src/link");
    expect_deploy("rm src/link; mv src/z away");
    expect_none("echo 3 > away/b/c; cd src; ls -R; mkdir .git state __pycache__; touch .git/x "
                "state/x __pycache__/x a.log app.db app.db-wal",
                NULL);
    expect_none("rm -r src", "is missing");
    expect_deploy("mkdir src");
    expect_deploy("touch src/again");
}

RigTest(watching, a_lone_module_needs_no_quiet_but_its_library_does)
{
    make_lone("m.so");
    watch(HOUR);
    expect_deploy(text("cp %s src/m.so", fixture("general.so")));
    expect_none("touch src/libhelper.so src/other.so", NULL);
    expect_deploy(text("cp %s new; mv new src/m.so", fixture("needy.so")));
    expect_none("touch src/libhelper.so", "libhelper.so");
    expect_deploy("cp src/m.so real; ln -sf ../real src/m.so");
    expect_deploy("echo >> real");
    expect_none("rm src/m.so", "m.so is missing");
}

RigTest(watching, a_flip_a_rename_and_a_trigger_file_need_no_quiet)
{
    strings_add(&request.settings->watch, "core.so");
    watch(HOUR);
    expect_none("touch src/other", NULL);
    expect_deploy("echo 1 > src/core.so");
    expect_deploy("mkdir new; mv src old; mv new src");
    expect_deploy("mkdir -p r/1 r/2; rm -r src; ln -s r/1 src");
    expect_deploy("ln -s r/2 next; mv -T next src; touch r/1/core.so; rm -r r/1");
    expect_deploy("echo 2 > r/2/core.so");
    expect_none("mv r gone", "is missing");
    expect_deploy("mv gone r");
}

RigTest(watching, a_deploy_waits_for_writers_and_holds)
{
    watch(20);
    for (const char *const *name = WORDS("src/slow", "src/.slow.a1B2cD"); *name; name++) {
        AUTO_CLOSE int writer = open(*name, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
        expect_none("touch src/other", text("%s is still being written", *name));
        cr_assert(watcher_unsettled(watcher));
        close_at(&writer);
        expect_deploy("true");
    }
    request.settings->settle = HOUR;
    expect_none("touch src/.molt-hold src/other", ".molt-hold");
    expect_deploy("rm src/.molt-hold");

    watcher_hold(watcher);
    watcher_hold(watcher);
    watcher_release(watcher, true);
    expect_none("touch src/other", "molt hold");
    watcher_release(watcher, false);
    request.settings->settle = 20;
    expect_none("true", "failed");
    expect_deploy("touch src/other");
    request.settings->settle = HOUR;
    watcher_hold(watcher);
    watcher_release(watcher, true);
    expect_deploy("true");
}

RigTest(watching, a_later_change_voids_a_deploy_by_quiet_but_not_a_whole_one)
{
    watch(20);
    expect_deploy("touch src/a");
    watcher_forget(watcher);
    cr_expect_not(watcher_quiet_broken(watcher));
    write_text("src/b", "half");
    cr_expect(watcher_quiet_broken(watcher));

    watcher_hold(watcher);
    watcher_release(watcher, true);
    cr_expect_not(watcher_quiet_broken(watcher));
    watcher_forget(watcher);
    write_text("src/c", "the app's own");
    cr_expect_not(watcher_quiet_broken(watcher));
}

RigTest(watching, a_change_that_slips_in_before_its_directory_is_watched_is_found)
{
    for (int i = 0; i < 3000; i++)
        make_directory(text("src/%d/%d", i % 50, i));
    watcher = watcher_open(request.settings, &callbacks, NULL);
    expect_deploy("touch src/1/1/a");
    SPIN_UNTIL(!work_pending() && !waiting_for());
    expect_deploy("touch src/2/2/a");
}

RigTest(watching, an_idle_watcher_sets_no_timer)
{
    watch(20);
    expect_deploy("mv src old; mkdir -p src/a");
    /* inotify, and the workers' doorbell. */
    SPIN_UNTIL(event_base_get_num_events(loop_base(), EVENT_BASE_COUNT_ADDED) == 2);
}

RigTest(watching, an_app_that_deploys_itself_is_slowed_down_and_a_user_is_not)
{
    watch(1);
    for (unsigned round = 1; round <= 200; round++) {
        watcher_set_starting(watcher, round % 2);
        write_text("src/server.js", text("%u", round));
        SPIN_UNTIL(settles == round);
    }
    cr_assert_null(warning);
    while (!warning) {
        unsigned before = settles;
        watcher_set_starting(watcher, true);
        write_text("src/app.pid", text("%u", settles));
        watcher_set_starting(watcher, false);
        SPIN_UNTIL(warning || settles > before);
        cr_assert_lt(settles, 205);
    }
    EXPECT_WORDS(warning, "src/app.pid");
    EXPECT_WORDS(waiting_for(), "slowed down");
    expect_deploy("echo fixed > src/server.js");
}

RigTest(watching, config_files_are_seen_through_globs_and_links)
{
    write_text("real.conf", "");
    shell("ln -s real.conf molt.conf");
    AUTO_STRINGS struct strings patterns = {0};
    strings_add(&patterns, sandbox_path("molt.conf"));
    strings_add(&patterns, sandbox_path("apps/*/*.conf"));
    watcher = watcher_open_files(&patterns, &callbacks, NULL);
    expect_deploy("echo 1 > real.conf");
    expect_deploy("mkdir -p apps/a");
    expect_deploy("echo 1 > apps/a/x.conf");
    unsigned before = settles;
    shell("touch apps/a/notes other.conf");
    spin(400);
    cr_assert_eq(settles, before);
    watcher_close(watcher);
}
