#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/unit/runner/stage.h"

static void check_rejected(const char *module, const char *cause)
{
    spawn_runner(module, WORDS("LD_LIBRARY_PATH=/first:/second"));
    CHECK_CONTAINS(order("load", NULL).message, cause);
    CHECK(finish_job(runner).status == 1);
}

static void compile(const char *source)
{
    write_text("m.c", text("#include <molt/module.h>\n%s", source));
    shell("cc -shared -fPIC $(PKG_CONFIG_PATH='%s/lib/pkgconfig' pkg-config --cflags molt) "
          "-o m.so m.c",
          BUILD_DIRECTORY);
}

SystemTest(life, hooks_run_once_and_in_order_though_orders_come_again)
{
    put_module("m.so", 3, "");
    spawn_runner("m.so", NULL);
    EVENTUALLY(journal_count("v3 load"));
    CHECK(call("echo", "1").code == RPC_NOT_RUNNING);
    for (int round = 0; round < 2; round++) {
        CHECK_CONTAINS(order("load", NULL).line, "{\"version\":\"3\",\"methods\":[\"version\",");
        CHECK(order("start", NULL).code == 0);
    }
    send_request(&orders, "stop", "{\"reason\":\"swap\"}");
    CHECK(finish_job(runner).status == 0);
    cr_assert_str_eq(read_text("journal"), "v3 load\nv3 start\nv3 stop\n");
}

SystemTest(life, a_signal_or_the_end_of_orders_is_a_stop)
{
    start_fixture("puppet.so", "");
    send_signal(runner->pid, SIGTERM);
    CHECK(finish_job(runner).status == 0);
    CHECK_CONTAINS(read_text("journal"),
                   "v1 unloading terminated\nv1 reason terminated\nv1 stop\nv1 exit 0\n");
    start_fixture("general.so", "");
    close_connection(&orders);
    CHECK(finish_job(runner).status == 0 && journal_count("v1 stop") == 2);
}

SystemTest(life, what_never_started_is_not_stopped)
{
    put_fixture("puppet.so", "m.so", 1, "start=fail");
    spawn_runner("m.so", NULL);
    CHECK(order("load", NULL).code == 0);
    CHECK_CONTAINS(order("start", NULL).message, "`start` returned 8");
    CHECK(finish_job(runner).status == 1);
    spawn_runner("m.so", NULL);
    send_request(&orders, "stop", NULL);
    CHECK(finish_job(runner).status == 0 && !journal_count("v1 stop"));
}

SystemTest(life, a_run_that_returns_ends_the_domain_with_its_status)
{
    start_fixture("general.so", "run=fail");
    CHECK(finish_job(runner).status == 1 && journal_count("v1 stop") == 1);
}

SystemTest(life, a_file_that_cannot_load_is_explained)
{
    check_rejected("m.so", "cannot read m.so: No such file");
    write_text("m.so", "");
    check_rejected("m.so", "m.so is empty");
    write_text("m.so", "<html>Not found</html>");
    check_rejected("m.so", "not an ELF");

    struct buffer whole = stamped("general.so", 1, "");
    size_t cuts[] = {20, 100, whole.length / 2, whole.length - 1};
    for (size_t i = 0; i < COUNT(cuts); i++) {
        write_bytes("m.so", whole.bytes, cuts[i], 0644);
        check_rejected("m.so", "m.so is truncated");
    }
    whole.bytes[offsetof(Elf64_Ehdr, e_machine)] = EM_MIPS;
    write_bytes("m.so", whole.bytes, whole.length, 0644);
    check_rejected("m.so", "wrong architecture: it is 64-bit MIPS");

    check_rejected(fixture("helper.so"), "no MOLT_MODULE");
    check_rejected(fixture("needy.so"), "missing library libhelper.so: looked in");
    check_rejected(fixture("needy.so"), "/first, /second and the system's");
    put_fixture("puppet.so", "m.so", 1, "load=fail");
    check_rejected("m.so", "`load` returned 7");
}

SystemTest(life, a_module_from_another_time_is_explained)
{
    compile("int absent(molt_domain *); MOLT_MODULE(.load = absent);");
    check_rejected("m.so", "missing symbol absent, which m.so needs");
    compile("int molt_later(molt_domain *); MOLT_MODULE(.load = molt_later);");
    check_rejected("m.so", "built for a newer molt");
    compile("const molt_module molt_this_module = {MOLT_ABI + 1, sizeof(molt_module)};");
    check_rejected("m.so", "needs a newer molt: its module ABI is");
}

SystemTest(life, members_past_a_modules_own_size_are_not_read)
{
    compile("const molt_module molt_this_module = {1, offsetof(molt_module, load), \"old\","
            "                                      (int (*)(molt_domain *))1};");
    start_runner("m.so", NULL);
    CHECK_CONTAINS(order("load", NULL).line, "\"old\"");
}

SystemTest(life, a_module_knows_itself_and_gets_its_users_variables_back)
{
    put_fixture("puppet.so", "m.so", 1, "");
    spawn_runner("m.so",
                 WORDS("MOLT_DOMAIN=12", "MOLT_SOURCE=/source", "MOLT_SNAPSHOT=/snapshot",
                       "MOLT_DATA_DIR=/data", "LD_LIBRARY_PATH=/snapshot:/own",
                       "MOLT_OWN_LD_LIBRARY_PATH=/own", "LD_PRELOAD= ", "MOLT_OWN_LD_PRELOAD="));
    const char *start = "noise\n{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"start\"}\n";
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CHECK(stream_send(orders.fd, start, strlen(start), &listener, 1) > 0);
    CHECK(receive_answer(&orders).code == 0);
    struct answer answer = call("identity", NULL);
    CHECK_CONTAINS(answer.line, "{\"id\": 12,");
    CHECK_CONTAINS(answer.line, "\"name\": \"m\", \"source\": \"/source\", \"snapshot\": "
                                "\"/snapshot\", \"data\": \"/data\", \"search\": \"/own\", "
                                "\"preload\": null");
    CHECK(json_integer_value(json_at(answer.result, "listeners.0")) > 4);
    CHECK(json_integer_value(json_at(answer.result, "listeners.1")) == -1);
    cr_assert_str_eq(job_err(runner), "I am m\n");
}

SystemTest(life, main_runs_with_no_supervisor)
{
    struct outcome outcome = RUN(RUNNER, "--main", "tool", fixture("wreck.so"), "a", "b c");
    CHECK(outcome.status == 3);
    cr_assert_str_eq(outcome.out, "tool got b c\n");
    outcome = RUN(RUNNER, "--main", "tool", fixture("general.so"));
    CHECK(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, "general.so has no `main`");
}

SystemTest(life, a_module_in_cplusplus_works)
{
    start_runner(fixture("plusplus.so"), NULL);
    CHECK_CONTAINS(call("throw", "7").line, "\"caught 7\"");
}

#ifndef __SANITIZE_ADDRESS__
SystemTest(life, the_runner_brings_nothing_that_a_module_could_clash_with)
{
    cr_assert_str_eq(shell("objdump -p '%s' | awk '/NEEDED/ { print $2 }'", RUNNER), "libc.so.6\n");
    cr_assert_str_eq(shell("nm -D --defined-only '%s' | awk '!/ molt_|@GLIBC/'", RUNNER), "");
}
#endif
