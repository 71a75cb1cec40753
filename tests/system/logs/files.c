#include <signal.h>

#include "tests/system/logs/chatters.h"

SystemTest(files, two_generations_write_each_line_once_and_whole_through_20_rotations)
{
    start_chatter("swap = \"overlap\"; instances = 2; log = { size = \"40kB\"; keep = 10000; };");
    MUST("recycle", "chat");
    EVENTUALLY(count_entries("state/logs/apps") > 20);
    stop_molt();
    CHECK(check_chatters(shell("cat " APP_LOG("chat") ".* " APP_LOG("chat"))) == 4);
    cr_assert_str_eq(shell("find state/logs/apps -type f -size +40k"), "");
}

SystemTest(files, an_upgrade_loses_no_line_and_repeats_none)
{
    start_chatter("log = { size = \"40kB\"; keep = 10000; compress = true; };");
    current_molt()->may_be_replaced = true;
    for (int round = 0; round < 5; round++)
        MUST("upgrade");
    stop_molt();
    CHECK(check_chatters(MUST("logs", "-n", "all", "chat")) == 1);
}

SystemTest(files, an_upgrade_does_not_wait_for_compression_to_catch_up)
{
    launch_molt((struct molt_plan){
        .config = "apps = ({ name = \"flood\"; command = \"base64 /dev/urandom\";"
                  "          log = { size = \"1MB\"; keep = 3; compress = true; }; });",
        .arguments = WORDS("--quiet", "molt.conf")});
    current_molt()->may_be_replaced = true;
    EVENTUALLY(contains(RUN("ls", "state/logs/apps").out, ".draft"));
    MUST("upgrade");
}

SystemTest(files, what_is_said_while_the_supervisor_is_dead_is_logged)
{
    write_script("app", "echo before; until [ -e go ]; do sleep 0.02; done\n"
                        "echo meanwhile; touch said; exec sleep 600");
    struct molt *molt = start_molt("apps = ({ name = \"app\"; command = \"./app\"; });");
    molt->may_be_replaced = true;
    AWAIT_STATE("app", "running");
    send_signal(molt->supervisor, SIGSTOP);
    write_text("go", "");
    EVENTUALLY(exists("said"));
    send_signal(molt->supervisor, SIGKILL);
    EVENTUALLY(contains(read_text(APP_LOG("app")), " meanwhile\n"));
    CHECK(occurrences(read_text(APP_LOG("app")), "before") == 1);
}

SystemTest(files, old_files_are_compressed_and_only_the_newest_kept)
{
    start_molt("apps = ({ name = \"count\"; command = \"seq 10001 19500; exec sleep 600\";"
               "  log = { size = \"6000B\"; keep = 3; compress = true; timestamps = false; }; });");
    EVENTUALLY(same_string(RUN("ls", "state/logs/apps").out,
                           "count.log\ncount.log.000007.gz\ncount.log.000008.gz\n"
                           "count.log.000009.gz\n"));
    EVENTUALLY(has_suffix(read_text(APP_LOG("count")), "19500\n"));
    CHECK(same_string(shell("gzip -dcf " APP_LOG("count") ".* " APP_LOG("count")),
                      shell("seq 16001 19500")));
}

SystemTest(files, json_lines_name_their_app_and_domain)
{
    write_script("app", "echo 'say \"hi\"'; echo oops >&2; exec sleep 600");
    start_molt("apps = ({ name = \"app\"; command = \"./app\"; log = { format = \"json\"; }; });");
    EVENTUALLY(contains(read_text(APP_LOG("app")), "oops"));
    json_t *first = json_parsed(shell("head -n 1 " APP_LOG("app")));
    cr_assert_str_eq(string_member(first, "line"), "say \"hi\"");
    cr_assert_str_eq(string_member(first, "app"), "app");
    CHECK(integer_member(first, "domain") == status_number("app", "domains.0.id"));
    CHECK(has_suffix(MUST("logs", "app"), "Z oops\n"));
    cr_assert_str_eq(MUST("logs", "--json", "app"), read_text(APP_LOG("app")));
}

SystemTest(files, a_full_disk_costs_only_lines_and_molt_says_how_many)
{
    start_molt("apps = ();"); /* makes the directory to mount on */
    stop_molt();
    write_script("app", "for part in 1 2 3; do\n"
                        "  until [ -e part$part ]; do sleep 0.02; done\n"
                        "  seq ${part}0001 ${part}5000\n"
                        "done; exec sleep 600");
    struct molt *molt = launch_molt((struct molt_plan){
        .config =
            "apps = ({ name = \"app\"; command = \"./app\"; log = { timestamps = false; }; });",
        .launch.wrapper = WORDS("unshare", "-rm", "sh", "-c",
                                "mount -t tmpfs -o size=1m small state/logs && exec \"$@\"", "-")});
    const char *disk = text("/proc/%d/root%s", molt->job->pid, sandbox_path("state/logs"));
    const char *log = text("%s/apps/app.log", disk);
    write_text("part1", "");
    EVENTUALLY(has_suffix(read_text(log), "15000\n"));
    pid_t pid = domain_pid("app");

    CHECK(RUN("dd", "if=/dev/zero", text("of=%s/ballast", disk), "bs=4k", "count=300").status != 0);
    write_text("part2", "");
    EVENTUALLY(status_number("app", "dropped_log_lines") +
                   (long)occurrences(read_text(log), "\n") ==
               10000);
    long dropped = status_number("app", "dropped_log_lines");
    CHECK(dropped > 0);

    shell("rm %s/ballast", disk);
    write_text("part3", "");
    EVENTUALLY(has_suffix(read_text(log), "35000\n"));
    CHECK_CONTAINS(read_text(log),
                   text("\n%ld\nmolt: dropped %ld lines here: No space left on device\n30001\n",
                        25000 - dropped, dropped));
    EVENTUALLY(contains(molt_output(), text("app: dropped %ld log lines: No space", dropped)));
    CHECK(domain_pid("app") == pid);
}

SystemTest(files, logging_resumes_when_the_log_directory_is_removed)
{
    start_chatter("");
    EVENTUALLY(exists(APP_LOG("chat")));
    EVENTUALLY(RUN("mv", "state/logs", "gone").status == 0);
    remove_tree("gone");
    EVENTUALLY(contains(read_text(APP_LOG("chat")), "of a chatter\n"));
    MUST("recycle", "chat");
    /* A turn's events are logged after its answers, and before the next turn's. */
    CHECK(status_number("chat", "dropped_log_lines") == 0);
    CHECK_CONTAINS(read_text("state/logs/molt.log"), "chat: ");
}

SystemTest(files, a_file_size_limit_does_not_end_the_supervisor)
{
    launch_molt((struct molt_plan){
        .config = "apps = ({ name = \"app\"; command = \"seq 200000; exec sleep 600\"; });",
        .arguments = WORDS("--quiet", "molt.conf"),
        .launch.wrapper = WORDS("prlimit", "--fsize=2000000")});
    EVENTUALLY(status_number("app", "dropped_log_lines") > 0);
    AWAIT_STATE("app", "running");
}

SystemTest(files, molts_own_log_obeys_log_level_and_no_log4c_config)
{
    write_text("log4crc",
               "<log4c version=\"1.2.4\"><appender name=\"victim\" type=\"stream\"/>"
               "<category name=\"root\" priority=\"debug\" appender=\"victim\"/></log4c>");
    launch_molt((struct molt_plan){
        .config = "log_level = \"warning\"; apps = ({ name = \"app\"; command = \"sleep 600\"; });",
        .launch.env = WORDS("LOG4C_APPENDER=victim", "LOG4C_PRIORITY=debug")});
    AWAIT_STATE("app", "running");
    CHECK(!contains(read_text("state/logs/molt.log"), " info app: "));
    send_signal(domain_pid("app"), SIGKILL);
    EVENTUALLY(contains(read_text("state/logs/molt.log"), ") crashed"));
    CHECK(!exists("victim") && !exists("state/victim"));
}
