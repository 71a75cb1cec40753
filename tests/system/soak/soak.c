/* Everything at once, from a seed: good and broken deploys, recycles, upgrades, and kills of the
 * supervisor and of domains, under connections and calls. `./dev soak` runs it at full length. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/harness.h"
#include "tests/support/survival.h"

static const char config[] =
    "log_level = \"error\";"
    "defaults = { probation = \"300ms\"; settle = \"20ms\"; keep = 2; drain = \"2s\"; };"
    "apps = ("
    "  { name = \"web\"; source = \"web\"; command = \"./web\"; listen = \"%s\"; instances = 2;"
    "    health = { http = \"/health\"; every = \"1h\"; }; start_timeout = \"2s\"; },"
    "  { name = \"ledger\"; module = \"ledger/m.so\"; env = [\"LEDGER=%s\"]; },"
    "  { name = \"still\"; command = \"./still\"; listen = \"%s\"; },"
    "  { name = \"chatter\"; module = \"chatter/m.so\"; log = { timestamps = false; }; });";

static unsigned random_state;
static unsigned kills, upgrades, deploys;
static int version = 1;

/* The caller's thread. It makes each call once, whatever becomes of it. */
static atomic_bool finished;
static struct buffer answered; /* a flag for each call, by its number */
static atomic_ulong answered_count;

static unsigned draw(unsigned bound)
{
    return (unsigned)rand_r(&random_state) % bound;
}

static unsigned long setting(const char *name, unsigned long otherwise)
{
    const char *value = getenv(name);
    return value ? strtoul(value, NULL, 10) : otherwise;
}

static bool note(struct connection *connection, size_t number)
{
    AUTO_FREE char *params =
        format("{\"app\":\"ledger\",\"method\":\"note\",\"params\":%zu}", number);
    AUTO_BUFFER struct buffer request = {0};
    add_request(&request, 1, "call", slice_of(params));
    struct slice line;
    if (!stream_send_all(connection->fd, request.bytes, request.length) ||
        !try_receive(connection, &line))
        return false;
    answered.bytes[number] = (char)(value_member(line, "result").bytes != NULL);
    answered_count += (unsigned long)answered.bytes[number];
    return true;
}

static void *call_without_end(void *state)
{
    while (!finished) {
        struct connection connection = {0};
        if (!try_connection(&connection, state))
            continue;
        do {
            pause_for(2);
            buffer_add(&answered, "", 1);
        } while (!finished && note(&connection, answered.length - 1));
        close(connection.fd);
        reader_free(&connection.reader);
    }
    return NULL;
}

static void check_ledger(void)
{
    AUTO_FREE bool *ran = allocate(answered.length, sizeof(bool));
    const char *at = read_text("notes");
    for (char *end; *at; at = end + 1) {
        size_t number = strtoul(at, &end, 10);
        CHECK_SAYING(number < answered.length && !ran[number], "call %zu ran twice", number);
        ran[number] = true;
    }
    for (size_t number = 0; number < answered.length; number++)
        CHECK_SAYING(ran[number] || !answered.bytes[number], "call %zu was answered, and never ran",
                     number);
}

static void deploy(bool good)
{
    version = version % (MOST_VERSIONS - 1) + 1;
    put_program("next", version, good ? "" : draw(2) ? "start=exit" : "health=fail");
    move_file("next", "web/web");
    put_fixture("ledger.so", "next", version, good ? "" : draw(2) ? "start=fail" : "start=crash");
    move_file("next", "ledger/m.so");
    deploys++;
}

/* Its status may be a moment old, so the pid is checked to be a runner still. */
static void kill_a_domain(void)
{
    pid_t pid = (pid_t)status_number("ledger", "domains.0.pid");
    if (pid > 0 && same_string(process_variable(pid, "MOLT_APP"), "ledger"))
        kill(pid, SIGKILL);
}

static void trouble_apps(void)
{
    unsigned choice = draw(10);
    if (choice < 4) {
        deploy(choice > 0);
    } else if (choice < 6) {
        struct connection *leaver = open_connection();
        send_request(leaver, "recycle", draw(2) ? "{\"app\":\"web\"}" : "{\"app\":\"ledger\"}");
        close_connection(leaver);
    } else if (choice < 7) {
        kill_a_domain();
    }
}

static void upgrade(void)
{
    MUST("upgrade");
    upgrades++;
}

static bool is_at_rest(const char *app, size_t domains)
{
    return status_count(app, "domains") == domains && !json_is_string(status_of(app, "note")) &&
           !json_is_string(status_of(app, "source_ahead")) &&
           status_is(app, "last_good", status_text(app, "snapshot"));
}

struct footprint {
    long descriptors, keeper_descriptors, memory, keeper_memory, disk;
};

/* The last content wins, whatever came before it. */
static struct footprint come_to_rest(const char *address)
{
    deploy(true);
    EVENTUALLY(served_version(address) == version &&
               status_is("ledger", "version", text("%d", version)));
    EVENTUALLY(is_at_rest("web", 2) && is_at_rest("ledger", 1));
    pid_t supervisor = supervisor_pid(), keeper = current_molt()->job->pid;
    EVENTUALLY(count_descendants(keeper) == 6 && count_entries("state/apps/web/snapshots") <= 5);
    /* Logs and history have limits of their own. */
    const char *disk = shell("du -sk --exclude='history*' state/apps 2>/dev/null || :");
    return (struct footprint){(long)count_descriptors(supervisor), (long)count_descriptors(keeper),
                              process_number(supervisor, "RssAnon"),
                              process_number(keeper, "RssAnon"), strtol(disk, NULL, 10)};
}

static void check_flat(struct footprint before, struct footprint after)
{
    printf("descriptors %ld -> %ld, the keeper's %ld -> %ld; memory %ld -> %ld kB, the keeper's "
           "%ld -> %ld kB; disk %ld -> %ld kB\n",
           before.descriptors, after.descriptors, before.keeper_descriptors,
           after.keeper_descriptors, before.memory, after.memory, before.keeper_memory,
           after.keeper_memory, before.disk, after.disk);
    /* A few come and go with clients and open files. */
    CHECK(after.descriptors <= before.descriptors + 8);
    CHECK(after.keeper_descriptors <= before.keeper_descriptors + 4);
    CHECK(after.disk <= 2 * before.disk);
#ifndef __SANITIZE_ADDRESS__
    CHECK(after.memory <= before.memory + 1024 && after.keeper_memory <= before.keeper_memory + 64);
#endif
}

/* A kill may cost a log buffer, so the log is judged over a time with upgrades alone. */
static void upgrade_without_losing_a_line(unsigned count, millis pace)
{
    MUST("stop", "chatter");
    shell(": >state/logs/apps/chatter.log");
    upgrade();
    MUST("start", "chatter");
    while (upgrades < count) {
        trouble_apps();
        pause_for(draw((unsigned)pace));
        upgrade();
    }
    MUST("stop", "chatter");
    CHECK(check_numbered_log("chatter") > 0);
    MUST("start", "chatter");
}

static void soak(void)
{
    unsigned wanted_kills = (unsigned)setting("MOLT_SOAK_KILLS", 40);
    millis pace = (millis)setting("MOLT_SOAK_PACE", 60);
    random_state = (unsigned)setting("MOLT_SOAK_SEED", 1);
    const char *address = free_address(), *still_address = free_address();
    put_program("web/web", 1, "");
    put_program("still", 1, "");
    put_fixture("ledger.so", "ledger/m.so", 1, "");
    put_fixture("ledger.so", "chatter/m.so", 1, "");
    launch_molt(
        (struct molt_plan){.config = text(config, address, sandbox_path("notes"), still_address),
                           .arguments = WORDS("--quiet", "molt.conf")})
        ->may_be_replaced = true;
    EVENTUALLY(VERB("status").status == 0);
    pid_t still = domain_pid("still"), chatter = domain_pid("chatter");
    struct load *swapped = start_load((struct load_plan){.address = address, .pause = 5});
    struct load *kept_alive =
        start_load((struct load_plan){.address = still_address, .keep_alive = true, .pause = 5});
    pthread_t caller;
    CHECK(pthread_create(&caller, NULL, call_without_end, (void *)sandbox_path("state")) == 0);
    for (int i = 0; i < 3; i++)
        come_to_rest(address);
    struct footprint before = come_to_rest(address);

    for (; kills < wanted_kills; kills++) {
        trouble_apps();
        pause_for(draw(2) ? draw(8) : draw(2 * (unsigned)pace));
        kill_supervisor(SIGKILL);
        if (kills % 20 == 0)
            upgrade();
    }
    CHECK(domain_pid("still") == still && domain_pid("chatter") == chatter);
    upgrade_without_losing_a_line(upgrades + wanted_kills / 10, pace);
    /* One supervisor that lives long, so that a leak of its own shows. */
    for (unsigned i = 0; i < wanted_kills / 2; i++) {
        trouble_apps();
        pause_for(draw((unsigned)pace));
    }
    check_flat(before, come_to_rest(address));

    finished = true;
    pthread_join(caller, NULL);
    size_t requests =
        finish_flawless_load(swapped).answered + finish_flawless_load(kept_alive).answered;
    CHECK(domain_pid("still") == still && answered_count > 0);
    check_ledger();
    printf(
        "%u kills, %u upgrades, %u deploys; %zu requests, none failed; %lu of %zu calls answered, "
        "none run twice\n",
        kills, upgrades, deploys, requests, (unsigned long)answered_count, answered.length);
    buffer_free(&answered);
}

/* With no timeout, as its length is a setting; each wait in it has one. */
Test(soak, apps_ride_out_kills_upgrades_and_broken_deploys, .init = harness_open,
     .fini = harness_close)
{
    soak();
    harness_check();
}
