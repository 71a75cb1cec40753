/* Which supervisor a verb reaches, and which directories `molt run` accepts. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/harness.h"

#define IDLE "apps = ({ name = \"%s\"; command = \"sleep 1000\"; ready = \"1ms\"; });"

/* With no state directory named. Root's defaults are the machine's, so root acts as another. */
static struct job *start_in(const char *folder, const char *const *arguments)
{
    give_to(ordinary_user(), ".");
    struct launch launch = {
        .user = ordinary_user(), .directory = folder, .env = WORDS("MOLT_STATE_DIR")};
    return start_verb(launch, arguments);
}

#define VERB_IN(folder, ...) finish_job(start_in(folder, WORDS(__VA_ARGS__)))

static struct job *run_project(const char *name)
{
    write_text(text("%s/molt.conf", name), text(IDLE, "idle"));
    struct job *job = start_in(".", WORDS("run", sandbox_path(text("%s/molt.conf", name))));
    EVENTUALLY_SAYING(VERB_IN(name, "status").status == 0, "%s", job_err(job));
    return job;
}

static long keeper_seen_from(const char *folder)
{
    json_t *status = json_parsed(VERB_IN(folder, "status", "--json").out);
    return (long)json_integer_value(json_at(status, "supervisor.keeper"));
}

static void shut_down(const char *folder, struct job *job)
{
    CHECK(VERB_IN(folder, "shutdown").status == 0);
    CHECK(finish_job(job).status == 0);
}

static unsigned mode_of(const char *path)
{
    struct stat status;
    CHECK(stat(path, &status) == 0);
    return status.st_mode & 07777;
}

static void check_run_refuses(const char *directory, const char *reason)
{
    struct outcome outcome = VERB("run", "--state-dir", directory, "--", "sleep", "1000");
    CHECK_CONTAINS(outcome.err, reason);
    CHECK(outcome.status == 1);
}

SystemTest(cli, a_verb_reaches_the_project_that_it_is_in_and_no_other)
{
    struct job *first = run_project("a/shop"), *second = run_project("b/shop");
    CHECK_CONTAINS(job_err(first), text("reach this supervisor from %s", sandbox_path("a/shop")));
    make_directory("a/shop/deep/down");
    CHECK(symlink("b/shop", "link") == 0);
    CHECK(keeper_seen_from("a/shop/deep/down") == first->pid);
    CHECK(keeper_seen_from("link") == second->pid);

    write_text("a/shop/inner/molt.conf", "");
    struct outcome inner = VERB_IN("a/shop/inner", "shutdown");
    CHECK(inner.status == 4);
    CHECK_CONTAINS(inner.err, text("project in %s", sandbox_path("a/shop/inner")));
    CHECK(occurrences(inner.err, text("molt --state-dir %s/shop-", sandbox_path("xdg/molt"))) == 2);

    shut_down("a/shop", first);
    CHECK(VERB_IN("a/shop", "status").status == 4);
    shut_down("b/shop", second);
}

SystemTest(cli, a_run_with_no_file_belongs_to_its_working_directory)
{
    make_directory("odd: name;\377/below");
    struct job *job = start_in("odd: name;\377", WORDS("run", "--", "sleep", "1000"));
    EVENTUALLY(keeper_seen_from("odd: name;\377/below") == job->pid);
    shut_down("odd: name;\377", job);
}

SystemTest(cli, outside_a_project_shutdown_needs_the_system_flag)
{
    if (exists("/var/lib/molt/system"))
        cr_skip_test("this machine has a system supervisor");
    struct outcome outcome = VERB_IN(".", "shutdown");
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, "molt shutdown --system");
}

SystemTest(cli, root_keeps_state_under_var_lib_and_etc_molt_is_the_system)
{
    if (RUN("unshare", "-rm", "true").status != 0)
        cr_skip_test("needs a mount namespace");
    write_text("etc/molt/molt.conf", text(IDLE, "of-system"));
    write_text("shop/molt.conf", text(IDLE, "of-shop"));
    make_directory("lib");
    write_script("script", "set -e; unset MOLT_STATE_DIR\n"
                           "mount --bind lib /var/lib; mount --bind etc /etc\n"
                           "molt status || echo \"absent $?\"\n"
                           "molt run /etc/molt/molt.conf &\n"
                           "molt run shop &\n"
                           "until molt status of-system; do sleep 0.05; done\n"
                           "cd shop\n"
                           "until molt status of-shop; do sleep 0.05; done\n"
                           "molt shutdown; molt shutdown --system; wait");
    struct outcome outcome = RUN("unshare", "-rm", "./script");
    CHECK_SAYING(outcome.status == 0, "%s", outcome.err);
    CHECK_CONTAINS(outcome.out, "absent 4");
    CHECK_CONTAINS(outcome.err, "Looked in /var/lib/molt/system");
    CHECK(mode_of("lib/molt") == 0755 && mode_of("lib/molt/system") == 0711);
    CHECK(count_entries("lib/molt") == 2);
}

SystemTest(cli, no_supervisor_is_status_4_and_says_where_it_looked)
{
    struct outcome outcome = VERB("status");
    CHECK(outcome.status == 4);
    CHECK_CONTAINS(outcome.err, sandbox_path("state"));
    CHECK(VERB("stop", "a", "b").status == 4);
    CHECK(VERB("hold", "a", "--", "touch", "ran").status == 4 && !exists("ran"));
}

SystemTest(cli, the_flag_names_a_state_directory_of_any_length_on_either_side_of_the_verb)
{
    const char *state = text("%0200d/%0200d/state", 1, 2);
    put_program("app", 1, "start=notify");
    launch_molt((struct molt_plan){
        .config = "apps = ({ name = \"a\"; command = \"./app\"; ready = \"notify\"; });",
        .state = state});
    AWAIT_STATE("a", "running");
    setenv("MOLT_STATE_DIR", "elsewhere", 1);
    MUST("--state-dir", state, "status");
    MUST("status", text("--state-dir=%s/", state));
    CHECK(VERB("status").status == 4);
}

SystemTest(cli, a_second_molt_is_refused)
{
    start_molt(IDLE, "a");
    pid_t pid = domain_pid("a");
    check_run_refuses("state", "already running");
    CHECK(domain_pid("a") == pid);
}

SystemTest(cli, a_new_or_empty_state_directory_is_made_private)
{
    unsigned wanted = geteuid() == 0 ? 0711 : 0700;
    launch_molt((struct molt_plan){.config = text(IDLE, "a"), .state = "new/state"});
    CHECK(mode_of("new/state") == wanted);
    shell("mkdir -m 775 empty");
    launch_molt((struct molt_plan){.state = "empty"});
    CHECK(mode_of("empty") == wanted);
}

SystemTest(cli, mounted_volumes_make_a_fresh_state_directory)
{
    shell("umask 002; mkdir -p new/lost+found new/logs/lost+found");
    launch_molt((struct molt_plan){.config = text(IDLE, "a"), .state = "new"});
    AWAIT_STATE("a", "running");
    CHECK(!(mode_of("new") & 066) && !(mode_of("new/logs") & 066));
    stop_molt();

    shell("mkdir -m 755 next; mv new/logs next");
    const char *before = read_text("next/logs/molt.log");
    launch_molt((struct molt_plan){.state = "next"});
    AWAIT_STATE("a", "running");
    CHECK(*before && after_prefix(read_text("next/logs/molt.log"), before));
}

SystemTest(cli, logs_in_which_others_could_plant_links_are_refused)
{
    shell("mkdir -m 700 open plain linked aim; mkdir -m 777 open/logs; touch plain/logs");
    check_run_refuses("open", "other users can write");
    check_run_refuses("plain", "cannot keep logs");
    if (ordinary_user()) {
        CHECK(symlink("../aim", "linked/logs") == 0 && lchown("linked/logs", 12345, 0) == 0);
        check_run_refuses("linked", "a link of another user");
    }
}

SystemTest(cli, an_unsafe_state_directory_is_refused)
{
    shell(
        "mkdir -m 1777 open; mkdir -m 770 shared; touch shared/file plain; mkdir a:b; ln -s a:b l");
    check_run_refuses("open", "other users can write");
    CHECK(mode_of("open") == 01777);
    check_run_refuses("shared", "other users can write");
    check_run_refuses("c;d", "library search path");
    CHECK(!exists("c;d"));
    check_run_refuses("l", "library search path");
    check_run_refuses("plain", "Not a directory");
    if (ordinary_user()) {
        make_directory("theirs");
        give_to(ordinary_user(), "theirs");
        check_run_refuses("theirs", "belongs to another user");
    }
}

SystemTest(cli, root_follows_no_link_of_a_user_to_its_state_and_warns_of_their_directory)
{
    skip_unless_root();
    shell("mkdir -m 755 theirs aim; ln -s ../aim theirs/link; chown -h 12345 theirs theirs/link");
    check_run_refuses("theirs/link", "a link of user 12345");
    check_run_refuses("theirs/link/new/state", "a link of user 12345");
    CHECK(count_entries("aim") == 0);
    launch_molt((struct molt_plan){.config = text(IDLE, "a"), .state = "theirs/below/state"});
    CHECK_CONTAINS(molt_output(), text("can rename what is in %s,", sandbox_path("theirs")));
}

/* Whatever a supervisor makes in its directory, it must not take over from someone else. */
SystemTest(cli, a_directory_in_other_use_is_refused_only_if_its_files_are_in_the_way)
{
    write_text("mine/notes", "kept");
    CHECK(chmod("mine", 0751) == 0);
    put_module("app/m.so", 1, "");
    launch_molt((struct molt_plan){
        .config = "apps = ({ name = \"m\"; module = \"app/m.so\"; },\n"
                  "  { name = \"n\"; command = \"sleep 1000\"; ready = \"notify\"; });",
        .state = "mine"});
    CHECK(call_number("m", "count") == 1);
    AUTO_FREE char *entries =
        copy_string(shell("ls mine | grep -vx -e notes -e logs -e control.sock"));
    stop_molt();
    CHECK(same_string(read_text("mine/notes"), "kept") && mode_of("mine") == 0751);

    for (char *rest = entries, *name; *(name = strsep(&rest, "\n"));) {
        write_text(text("with-%s/%s", name, name), "kept");
        CHECK(chmod(text("with-%s", name), 0700) == 0);
        check_run_refuses(text("with-%s", name), text("would write over its \"%s\"", name));
    }
}
