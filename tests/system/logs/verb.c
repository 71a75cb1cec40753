#include "tests/support/terminal.h"
#include "tests/system/logs/chatters.h"

#define AT(second) "2030-01-01T00:00:0" #second ".000Z"

static void write_logs(void)
{
    write_text(APP_LOG("web") ".000001", AT(1) " one\n");
    write_text(APP_LOG("web"), AT(4) " four\n");
    write_text(APP_LOG("db.2"),
               "{\"time\":\"" AT(2) "\",\"app\":\"db.2\",\"domain\":9,\"line\":\"two\"}\n");
    write_text("state/logs/molt.log", AT(3) " info three\n");
}

SystemTest(verb, logs_merge_by_time_with_no_supervisor)
{
    write_logs();
    const char *last_two = AT(3) " info three\nweb  | " AT(4) " four\n";
    cr_assert_str_eq(MUST("logs"),
                     text("web  | %s one\ndb.2 | %s two\n%s", AT(1), AT(2), last_two));
    cr_assert_str_eq(MUST("logs", "-n", "2"), last_two);
    cr_assert_str_eq(MUST("logs", "web"), AT(1) " one\n" AT(4) " four\n");
    cr_assert_str_eq(MUST("logs", "-n", "0", "web"), "");
    cr_assert_str_eq(MUST("logs", "--json", "-n", "2"),
                     text("{\"time\":\"%s\",\"app\":null,\"line\":\"info three\"}\n"
                          "{\"time\":\"%s\",\"app\":\"web\",\"line\":\"four\"}\n",
                          AT(3), AT(4)));
}

SystemTest(verb, mistakes_are_explained)
{
    CHECK(VERB("logs").status == 4);
    write_logs();
    struct outcome unknown = VERB("logs", "wbe");
    CHECK(unknown.status == 1 && contains(unknown.err, "no log of an app named \"wbe\""));
    struct outcome count = VERB("logs", "-n", "-3");
    CHECK(count.status == 2 && contains(count.err, "--lines"));
    CHECK(VERB("logs", "../molt").status == 2);
}

SystemTest(verb, a_silent_app_is_told_from_a_typo)
{
    start_molt("apps = ({ name = \"silent\"; command = \"sleep 600\"; });");
    cr_assert_str_eq(MUST("logs", "silent"), "");
    struct outcome typo = VERB("logs", "silnet");
    CHECK(typo.status == 1 && contains(typo.err, "silnet"));
}

SystemTest(verb, what_it_prints_stays_text)
{
    write_text(APP_LOG("web"), "\033[1mbold\033[2J\xff\x7f\n");
    cr_assert_str_eq(MUST("logs", "web"), "bold\\x1b[2J\\xff\\x7f\n");
    CHECK_CONTAINS(MUST("logs", "--json", "web"), "\\u001b[2J\xef\xbf\xbd\\u007f\"}\n");
    struct terminal *terminal = open_terminal();
    CHECK(finish_job(start_verb(on_terminal(terminal), WORDS("logs", "web"))).status == 0);
    EVENTUALLY(same_string(screen(terminal), "\033[1mbold\\x1b[2J\\xff\\x7f\033[0m\r\n"));
}

SystemTest(verb, following_misses_nothing_across_rotation_and_compression)
{
    start_chatter("log = { size = \"10kB\"; keep = 10000; compress = true; };");
    struct job *follower = START_VERB("logs", "-f", "-n", "all", "chat");
    EVENTUALLY(contains(job_out(follower), "chatter"));
    size_t files = count_entries("state/logs/apps");
    MUST("recycle", "chat");
    EVENTUALLY(count_entries("state/logs/apps") > files + 20);
    MUST("stop", "chat");
    EVENTUALLY(occurrences(job_out(follower), " done\n") == 2);
    CHECK(check_chatters(job_out(follower)) == 2);
    cr_assert_str_eq(job_err(follower), "");
}

SystemTest(verb, following_finds_new_apps_and_a_new_directory)
{
    write_logs();
    struct job *follower = START_VERB("logs", "-f");
    EVENTUALLY(contains(job_out(follower), "four"));
    write_text(APP_LOG("late"), "five\n");
    EVENTUALLY(contains(job_out(follower), "late | five\n"));
    remove_tree("state/logs");
    write_text(APP_LOG("web"), "six\n");
    EVENTUALLY(contains(job_out(follower), "web  | six\n"));
    shell("echo seven >> " APP_LOG("web"));
    EVENTUALLY(has_suffix(job_out(follower), "web  | six\nweb  | seven\n"));
    CHECK(occurrences(job_out(follower), "\n") == 7);
}

SystemTest(verb, following_ends_with_its_reader)
{
    write_logs();
    cr_assert_str_eq(shell("molt logs -f web | head -n 1"), AT(1) " one\n");
}
