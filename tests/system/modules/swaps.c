#include <elf.h>
#include <signal.h>

#include "tests/system/modules/puppets.h"

static void start_general(const char *keys)
{
    put_module("app/m.so", 1, "");
    START_APPS(text("name = \"m\"; module = \"app/m.so\"; %s", keys));
}

static const char *stored(const char *key)
{
    return json_shown(
        json_at(rpc("data.get", "{\"app\":\"m\",\"key\":\"%s\"}", key).result, "value"));
}

SystemTest(swaps, the_new_loads_then_the_old_stops_then_the_new_starts)
{
    start_general("");
    put_module("app/m.so", 2, "");
    EVENTUALLY(call_number("m", "version") == 2);
    cr_assert_str_eq(read_text("journal"), "v1 load\nv1 start\nv2 load\nv1 stop\nv2 start\n");
}

SystemTest(swaps, the_greeters_count_survives_a_swap_a_crash_and_molt_itself)
{
    copy_file(BUILD_DIRECTORY "/lib/molt/greeter.so", "app/m.so");
    START_APPS("name = \"m\"; module = \"app/m.so\"; data = { count = 40; };");
    CHECK_CONTAINS(MUST("call", "m", "greet", "{\"name\": \"a \\\"b\\\"\"}"),
                   "\"Hello, a \\\"b\\\"!\", \"version\": \"1.0\", \"count\": 41}");
    put_module("app/m.so", 2, "");
    EVENTUALLY(call_number("m", "version") == 2);
    CHECK(call_number("m", "count") == 42);
    CHECK(call_app("m", "crash", NULL).code == RPC_OUTCOME_UNKNOWN);
    stop_molt();
    launch_molt((struct molt_plan){0});
    AWAIT_STATE("m", "running");
    cr_assert_str_eq(stored("count"), "42");
}

SystemTest(swaps, a_candidates_writes_count_only_once_it_is_live)
{
    START_APPS(puppet("m", "swap = \"overlap\";"));
    put_fixture("puppet.so", "m/m.so", 2, "mark=fail start=fail");
    EVENTUALLY(count_events("m", "rejected") == 1);
    put_fixture("puppet.so", "m/m.so", 3, "mark=fail start=wait:go");
    EVENTUALLY(journal_count("v3 start"));
    cr_assert_str_eq(stored("mark"), "");
    write_text("go", "");
    EVENTUALLY(same_string(stored("mark"), "3"));
}

SystemTest(swaps, a_candidates_many_writes_outlast_a_kill_and_an_upgrade)
{
    START_APPS(puppet("m", "swap = \"overlap\";"));
    MUST("data", "m", "k0", "1");
    put_fixture("puppet.so", "m/m.so", 2, "fill=fail start=wait:go");
    EVENTUALLY(journal_count("v2 start"));
    kill_supervisor();
    upgrade_supervisor();
    cr_assert_str_eq(stored("k0"), "1");
    cr_assert_str_eq(stored("k1"), "");
    write_text("go", "");
    EVENTUALLY(same_string(stored("k0"), ""));
    json_t *all = json_at(rpc("data.get", "{\"app\":\"m\"}").result, "value");
    CHECK(json_object_size(all) == 299);
    for (int i = 1; i < 300; i++)
        cr_assert_str_eq(string_member(all, text("k%d", i)), text("%0200d", 9));
}

SystemTest(swaps, after_a_quick_run_of_calls_the_supervisor_and_the_runner_sleep)
{
    start_general("");
    struct connection *caller = open_connection();
    for (int i = 0; i < 2000; i++) {
        send_request(caller, "call", "{\"app\":\"m\",\"method\":\"echo\",\"params\":7}");
        CHECK(receive_answer(caller).code == 0);
    }
    pid_t runner = domain_pid("m");
    await_rest(supervisor_pid());
    await_rest(runner);
}

SystemTest(swaps, calls_wait_through_swaps_and_each_runs_once)
{
    start_general("");
    struct load *load = start_load((struct load_plan){.app = "m", .method = "count"});
    for (int version = 2; version <= 6; version++) {
        put_module("app/m.so", version, "start=20ms");
        EVENTUALLY(call_number("m", "version") == version);
        await_requests(load, 5);
    }
    cr_assert_str_eq(text("%zu", finish_flawless_load(load).answered), stored("count"));
}

SystemTest(swaps, a_call_that_was_read_is_not_sent_again_and_an_unread_one_is)
{
    start_general("");
    struct connection *first = open_connection(), *second = open_connection();
    send_request(first, "call", "{\"app\":\"m\",\"method\":\"slow\",\"params\":60000}");
    EVENTUALLY(journal_count("v1 slow"));
    send_request(second, "call", "{\"app\":\"m\",\"method\":\"count\"}");
    send_request(second, "status", NULL);
    receive_answer(second);
    send_signal(domain_pid("m"), SIGKILL);
    CHECK(receive_answer(first).code == RPC_OUTCOME_UNKNOWN);
    CHECK(json_integer_value(receive_answer(second).result) == 1);
    CHECK(journal_count("v1 slow") == 1);
}

SystemTest(swaps, the_wrong_architecture_or_abi_is_named_and_the_old_one_serves)
{
    start_general("watch = false;");
    struct buffer foreign = stamped("general.so", 2, "");
    foreign.bytes[offsetof(Elf64_Ehdr, e_machine)] = EM_MIPS;
    write_bytes("app/m.so", foreign.bytes, foreign.length, 0755);
    CHECK_CONTAINS(VERB("reload", "m").err, "wrong architecture");
    shell("echo 'const unsigned molt_this_module[2] = {999, 8};' | cc -shared -xc -o app/m.so -");
    CHECK_CONTAINS(VERB("reload", "m").err, "its module ABI is 999");
    CHECK(call_number("m", "version") == 1 && status_number("m", "generation") == 1);
}

SystemTest(swaps, a_standby_takes_over_without_loading)
{
    put_module("app/m.so", 1, "load=if:slow,hang");
    START_APPS("name = \"m\"; module = \"app/m.so\"; standby = 1;");
    EVENTUALLY(status_is("m", "domains.0.state", "standby") ||
               status_is("m", "domains.1.state", "standby"));
    CHECK(journal_count("v1 load") == 2 && journal_count("v1 start") == 1);
    write_text("slow", "");
    long first = call_number("m", "pid");
    send_signal((pid_t)first, SIGKILL);
    EVENTUALLY(!is_alive((pid_t)first));
    long second = call_number("m", "pid");
    CHECK(second > 0 && second != first);
}
