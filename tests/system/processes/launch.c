/* What a domain starts with. */
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/system/processes/apps.h"

static void check_variable(pid_t pid, const char *name, const char *expected)
{
    const char *value = process_variable(pid, name);
    CHECK_SAYING(same_string(value, expected), "%s is %s", name, value ? value : "unset");
}

static const char *process_status(pid_t pid)
{
    return read_text(text("/proc/%d/status", pid));
}

SystemTest(processes, workdir_umask_and_limits_are_set)
{
    make_directory("work");
    pid_t pid = RUN_APP(IDLE "workdir = \"work\"; umask = \"027\"; limits = { nofile = 77; };");
    CHECK(same_string(process_link(pid, "cwd"), sandbox_path("work")));
    CHECK_CONTAINS(process_status(pid), "Umask:\t0027");
    struct rlimit limit;
    CHECK(prlimit(pid, RLIMIT_NOFILE, NULL, &limit) == 0 && limit.rlim_cur == 77);
}

SystemTest(processes, env_is_byte_for_byte_and_wins_over_the_file_and_what_is_inherited)
{
    setenv("INHERITED", "yes", 1);
    setenv("SHADOWED", "molt's", 1);
    write_text("vars", "# comment\nFILED=from file\nBOTH=file\n");
    pid_t pid = RUN_APP(IDLE "env_file = \"vars\"; "
                             "env = [\"BOTH=env\", \"SHADOWED=\", \"ODD= $HOME 'a=b' \\xff\"];");
    check_variable(pid, "INHERITED", "yes");
    check_variable(pid, "FILED", "from file");
    check_variable(pid, "BOTH", "env");
    check_variable(pid, "SHADOWED", "");
    check_variable(pid, "ODD", " $HOME 'a=b' \xff");
    check_variable(pid, "MOLT_APP", "a");
    check_variable(pid, "MOLT_STATE_DIR", sandbox_path("state"));
}

SystemTest(processes, a_changed_env_file_counts_at_the_next_restart_but_not_at_a_crash)
{
    write_text("vars", "V=1\n");
    pid_t pid = RUN_APP(IDLE "env_file = \"vars\";");
    write_text("vars", "V=2\n");
    send_signal(pid, SIGKILL);
    check_variable(await_successor("a", pid), "V", "1");
    MUST("restart", "a");
    check_variable(domain_pid("a"), "V", "2");
}

SystemTest(processes, nothing_of_molts_own_leaks_into_a_domain)
{
    static const char *const variables[] = {
        "NOTIFY_SOCKET",  "WATCHDOG_USEC", "WATCHDOG_PID",   "LISTEN_FDS",   "LISTEN_PID",
        "LISTEN_FDNAMES", "INVOCATION_ID", "JOURNAL_STREAM", "MOLT_OPTIONS", "MOLT_KEEPER_REASON"};
    for (size_t i = 0; i < COUNT(variables); i++)
        setenv(variables[i], i ? "1" : sandbox_path("absent.sock"), 1);
    launch_molt((struct molt_plan){
        .config = ONE_APP(IDLE),
        .launch.wrapper =
            WORDS("sh", "-c", "exec \"$@\" 3</dev/null 5</dev/null 9</dev/null", "sh", "env",
                  "--ignore-signal=USR1,PIPE,HUP,CHLD", "--block-signal=USR2")});
    pid_t pid = await_running("a");
    for (size_t i = 0; i < COUNT(variables); i++)
        check_variable(pid, variables[i], NULL);
    EVENTUALLY(count_descriptors(pid) == 3);
    CHECK(same_string(process_link(pid, "fd/0"), "/dev/null"));
    CHECK_CONTAINS(process_status(pid), "SigBlk:\t0000000000000000");
    CHECK_CONTAINS(process_status(pid), "SigIgn:\t0000000000000000");
    CHECK(getsid(pid) == pid);
}

SystemTest(processes, each_instance_has_a_number_that_its_replacement_keeps)
{
    RUN_APP(
        "command = \"echo $$ >instance-$MOLT_INSTANCE; exec sleep 1000\"; instances = 3; " QUICK);
    EVENTUALLY(same_string(shell("cat instance-* | wc -l"), "3\n"));
    pid_t victim = (pid_t)status_number("a", "domains.1.pid"), spared = domain_pid("a");
    const char *file = text("instance-%s", process_variable(victim, "MOLT_INSTANCE"));
    send_signal(victim, SIGKILL);
    EVENTUALLY(await_pid_file(file) != victim);
    CHECK(status_count("a", "domains") == 3 && is_alive(spared));
}

SystemTest(processes, a_failed_instance_does_not_take_the_number_of_one_that_has_finished)
{
    write_script("shard", "echo $MOLT_INSTANCE >>ran\n"
                          "[ $MOLT_INSTANCE = 0 ] || { echo $$ >pid; exec sleep 1000; }");
    RUN_APP("command = \"./shard\"; instances = 2; restart = \"on-failure\"; " QUICK);
    pid_t victim = await_pid_file("pid");
    EVENTUALLY(status_count("a", "domains") == 1);
    current_molt()->may_be_replaced = true;
    MUST("upgrade");
    send_signal(victim, SIGKILL);
    EVENTUALLY(count_lines("ran") == 3);
    cr_assert_str_eq(shell("sort ran | xargs"), "0 1 1\n");
}

SystemTest(processes, launches_that_take_many_turns_run_each_instance_once)
{
    write_script("shard", "echo $MOLT_INSTANCE >>ran");
    start_molt(ONE_APP("command = \"./shard\"; instances = 100; restart = \"never\";"));
    EVENTUALLY(status_is("a", "note", "finished"));
    cr_assert_str_eq(shell("sort -n ran"), shell("seq 0 99"));
}

SystemTest(processes, user_and_group_set_the_ids_and_the_account_variables)
{
    skip_unless_root();
    sandbox_share();
    const struct passwd *account = getpwnam("nobody");
    const struct group *group = getgrnam("daemon");
    CHECK(account && group);
    pid_t pid = RUN_APP(IDLE "user = \"nobody\"; group = \"daemon\";");
    unsigned uid = account->pw_uid, gid = group->gr_gid;
    CHECK_CONTAINS(process_status(pid), text("Uid:\t%u\t%u\t%u\t%u\n", uid, uid, uid, uid));
    CHECK_CONTAINS(process_status(pid), text("Gid:\t%u\t%u\t%u\t%u\n", gid, gid, gid, gid));
    CHECK(process_number(pid, "Groups") != 0);
    CHECK_CONTAINS(process_status(pid), "CapEff:\t0000000000000000");
    check_variable(pid, "HOME", account->pw_dir);
    check_variable(pid, "USER", "nobody");
    check_variable(pid, "LOGNAME", "nobody");
}

SystemTest(processes, under_root_an_app_and_its_helpers_run_as_the_sources_owner)
{
    skip_unless_root();
    make_directory("out");
    write_script("src/app", "exec sleep 1000");
    give_to("nobody", "src");
    give_to("nobody", "out");
    pid_t pid = RUN_APP("source = \"src\"; command = \"./app\"; " QUICK
                        "prepare = \"id -un >$TEST_SANDBOX/out/prepare\"; "
                        "health = { command = \"id -un >>$TEST_SANDBOX/out/health\"; };");
    CHECK(process_number(pid, "Uid") == getpwnam("nobody")->pw_uid);
    CHECK(same_string(read_text("out/prepare"), "nobody\n"));
    CHECK(after_prefix(read_text("out/health"), "nobody\n"));
}

SystemTest(processes, the_current_link_leads_to_the_live_snapshot)
{
    put_program("src/app", 1, "");
    write_text("src/sub/marker", "1");
    pid_t pid = RUN_APP("source = \"src\"; command = \"../app\"; workdir = \"sub\"; " QUICK);
    CHECK(same_string(process_link(pid, "cwd"),
                      text("%s/sub", process_variable(pid, "MOLT_SNAPSHOT"))));
    CHECK(same_string(read_text("state/apps/a/current/sub/marker"), "1"));
    write_text("src/sub/marker", "2");
    MUST("reload", "a");
    CHECK(same_string(read_text("state/apps/a/current/sub/marker"), "2"));
    MUST("rollback", "a");
    CHECK(same_string(read_text("state/apps/a/current/sub/marker"), "1"));
}

SystemTest(processes, without_a_shadow_copy_the_app_runs_in_its_source)
{
    write_script("src/app", "exec sleep 1000");
    pid_t pid = RUN_APP("source = \"src\"; command = \"./app\"; shadow_copy = false; "
                        "settle = \"20ms\"; " QUICK);
    CHECK(same_string(process_link(pid, "cwd"), sandbox_path("src")));
    write_text("src/new", "");
    await_successor("a", pid);
    CHECK(VERB("rollback", "a").status == 1);
}

SystemTest(processes, a_launch_that_fails_names_the_step_and_the_cause)
{
    write_text("plain", "");
    write_bytes("orphaned", "#!/no/such/shell\n", 17, 0755);
    start_molt("defaults = { start = \"manual\"; restart = \"never\"; };\n"
               "apps = ({ name = \"absent\"; command = [\"./no-program\"]; },\n"
               "  { name = \"plain\"; command = [\"./plain\"]; },\n"
               "  { name = \"script\"; command = [\"./orphaned\"]; },\n"
               "  { name = \"workdir\"; " IDLE "workdir = \"no-folder\"; },\n"
               "  { name = \"limit\"; " IDLE "limits = { nofile = 2000000000; }; });");
    static const char *const cases[][3] = {{"absent", "no-program", "No such file"},
                                           {"plain", "plain", "chmod +x"},
                                           {"script", "orphaned", "/no/such/shell"},
                                           {"workdir", "no-folder", "No such file"},
                                           {"limit", "limit", "not permitted"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct outcome outcome = VERB("start", cases[i][0]);
        CHECK(outcome.status == 1);
        CHECK_CONTAINS(outcome.err, cases[i][1]);
        CHECK_CONTAINS(outcome.err, cases[i][2]);
        CHECK_CONTAINS(status_text(cases[i][0], "last_error"), cases[i][2]);
    }
}

SystemTest(processes, a_write_that_the_snapshot_refuses_points_to_persist)
{
    write_script("src/app", "echo 1 >count");
    launch_molt((struct molt_plan){
        .config = ONE_APP("source = \"src\"; command = \"./app\"; restart = \"never\";"),
        .launch.user = geteuid() == 0 ? "nobody" : NULL});
    EVENTUALLY(contains(status_text("a", "last_error"), "`persist` or `scratch`"));
}
