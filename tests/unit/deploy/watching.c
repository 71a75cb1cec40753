#include <fcntl.h>
#include <unistd.h>

#include "supervisor/loop/loop.h"
#include "supervisor/loop/work.h"
#include "supervisor/watch/files.h"
#include "tests/unit/deploy/rig.h"

static struct watcher *watcher;
static unsigned touches;
static bool only_whole;

static void touched(void *context)
{
    (void)context;
    touches++;
}

static void warn(void *context, const char *message)
{
    (void)context;
    cr_assert_fail("%s", message);
}

static const struct watcher_callbacks callbacks = {touched, warn};

static bool is_clear(void)
{
    return !watcher_sees_nothing_there(watcher) && !watcher_is_unsure(watcher) &&
           !watcher_sees_hold_file(watcher) && !change_set_writer(watcher_changes(watcher));
}

/* With `whole`, only what is known to be whole counts as a deploy. */
static void watch(bool whole)
{
    only_whole = whole;
    watcher = watcher_open(request.settings, &callbacks, NULL);
    spin(10);
    /* A watcher that was slow to set up looks for what it missed, and the source is just made. */
    SPIN_UNTIL(!work_pending());
    watcher_changes(watcher);
    watcher_cover(watcher);
}

static bool sees_deploy(void)
{
    const struct change_set *changes = watcher_changes(watcher);
    return changes->pending && (changes->whole || !only_whole) && is_clear();
}

static void expect_deploy(const char *command)
{
    unsigned before = touches;
    shell("%s", command);
    for (millis since = monotonic_now(); touches == before || !sees_deploy(); spin(1))
        cr_assert(monotonic_now() - since < PATIENCE, "%s", command);
    spin(20);
    watcher_cover(watcher);
}

static void expect_unseen(const char *command)
{
    shell("%s", command);
    spin(80);
    cr_assert_not(watcher_changes(watcher)->pending, "%s", command);
}

static void expect_no_deploy(const char *command)
{
    shell("%s", command);
    spin(80);
    cr_assert(watcher_changes(watcher)->pending && !sees_deploy(), "%s", command);
}

static void expect_missing(const char *command)
{
    expect_no_deploy(command);
    SPIN_UNTIL(watcher_sees_nothing_there(watcher));
}

RigTest(watching, every_kind_of_change_in_a_tree_is_seen_and_nothing_else)
{
    strings_add(&request.settings->persist, "app.db");
    selection_ignore(sandbox_path("src/state"));
    watch(false);
    expect_deploy("mkdir -p src/a/b; echo 1 > src/a/b/c");
    expect_deploy("echo 2 > src/a/b/c");
    expect_deploy("mv src/a src/z");
    expect_deploy("chmod +x src/z/b/c");
    expect_deploy("ln src/z/b/c src/link");
    expect_deploy("rm src/link; mv src/z away");
    expect_unseen("echo 3 > away/b/c; cd src; ls -R; mkdir .git state __pycache__; touch .git/x "
                  "state/x __pycache__/x a.log app.db app.db-wal");
    expect_missing("rm -r src");
    expect_deploy("mkdir src");
    expect_deploy("touch src/again");
}

RigTest(watching, a_lone_module_needs_no_quiet_but_its_library_does)
{
    make_lone("m.so");
    watch(true);
    expect_deploy(text("cp %s src/m.so", fixture("general.so")));
    expect_unseen("touch src/libhelper.so src/other.so");
    expect_deploy(text("cp %s new; mv new src/m.so", fixture("needy.so")));
    expect_no_deploy("touch src/libhelper.so");
    EXPECT_WORDS(watcher_changes(watcher)->last_path, "libhelper.so");
    expect_deploy("cp src/m.so real; ln -sf ../real src/m.so");
    expect_deploy("echo >> real");
    expect_missing("rm src/m.so");
}

RigTest(watching, a_flip_a_rename_and_a_trigger_file_need_no_quiet)
{
    strings_add(&request.settings->watch, "core.so");
    watch(true);
    expect_unseen("touch src/other");
    expect_deploy("echo 1 > src/core.so");
    expect_deploy("mkdir new; mv src old; mv new src");
    expect_deploy("mkdir -p r/1 r/2; rm -r src; ln -s r/1 src");
    expect_deploy("ln -s r/2 next; mv -T next src; touch r/1/core.so; rm -r r/1");
    expect_deploy("echo 2 > r/2/core.so");
    expect_missing("mv r gone");
    expect_deploy("mv gone r");
}

RigTest(watching, writers_and_the_hold_file_are_seen)
{
    watch(false);
    for (const char *const *name = WORDS("src/slow", "src/.slow.a1B2cD"); *name; name++) {
        AUTO_CLOSE int writer = open(*name, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
        expect_no_deploy("touch src/other");
        EXPECT_WORDS(change_set_writer(watcher_changes(watcher)), *name);
        close_at(&writer);
        expect_deploy("true");
    }
    only_whole = true;
    expect_no_deploy("touch src/.molt-hold src/other");
    cr_assert(watcher_sees_hold_file(watcher));
    expect_deploy("rm src/.molt-hold");
}

RigTest(watching, a_change_that_slips_in_before_its_directory_is_watched_is_found)
{
    for (int i = 0; i < 3000; i++)
        make_directory(text("src/%d/%d", i % 50, i));
    watcher = watcher_open(request.settings, &callbacks, NULL);
    expect_deploy("touch src/1/1/a");
    SPIN_UNTIL(!work_pending() && is_clear());
    expect_deploy("touch src/2/2/a");
}

RigTest(watching, an_idle_watcher_sets_no_timer)
{
    watch(false);
    expect_deploy("mv src old; mkdir -p src/a");
    /* inotify, and the workers' eventfd. */
    SPIN_UNTIL(event_base_get_num_events(loop_base(), EVENT_BASE_COUNT_ADDED) == 2);
}

static uint64_t data_files_after(const char *command, const char **file)
{
    watcher_cover(watcher);
    shell("%s", command);
    SPIN_UNTIL(watcher_changes(watcher)->pending);
    return watcher_data_files(watcher, file);
}

RigTest(watching, files_that_an_app_may_write_itself_are_told_from_code)
{
    watch(false);
    const char *file = NULL;
    uint64_t first = data_files_after("echo 1 > src/app.pid", &file);
    cr_assert(first);
    EXPECT_WORDS(file, "src/app.pid");
    cr_assert_eq(data_files_after("echo 2 > src/app.pid", &file), first);
    cr_assert_neq(data_files_after("echo 2 > src/other.json", &file), first);
    cr_assert_eq(data_files_after("echo 3 > src/app.pid; echo 1 > src/server.js", &file), 0);
}

static unsigned settles;

static void settled(void)
{
    settles++;
}

static void expect_settled(const char *command)
{
    unsigned before = settles;
    shell("%s", command);
    SPIN_UNTIL(settles > before);
    spin(20);
    cr_assert_eq(settles, before + 1, "%s", command);
}

RigTest(watching, config_files_are_seen_through_globs_and_links)
{
    write_text("real.conf", "");
    shell("ln -s real.conf molt.conf");
    AUTO_STRINGS struct strings patterns = {0};
    strings_add(&patterns, sandbox_path("molt.conf"));
    strings_add(&patterns, sandbox_path("apps/*/*.conf"));
    struct file_watch files = {.changed = settled, .warn = warn};
    file_watch_set(&files, &patterns);
    expect_settled("echo 1 > real.conf");
    expect_settled("mkdir -p apps/a");
    expect_settled("echo 1 > apps/a/x.conf");
    unsigned before = settles;
    shell("touch apps/a/notes other.conf");
    spin(400);
    cr_assert_eq(settles, before);
    file_watch_set(&files, NULL);
}
