/* Roll-outs, on the fleet suite's three-member etcd and nginx. */
#include <string.h>

#include "tests/bench/bench.h"
#include "tests/extra/fleet/rig.h"

#define IDLE (20 * SECOND)

static void deploy_on_master(int version)
{
    put_version(version, NULL, NULL);
    use_molt(rig.master.molt);
    MUST("hold", "web", "--", "true");
}

/* With one node at a time, each is a wave. All of `publish` that is not some node's own start and
 * probation counts: packing, the store, etcd, unpacking, and the node's snapshot. */
Row(15)
{
    start_rig((struct rig_plan){
        .nodes = 5, .probation = "100ms", .master_settings = "automatic = false; parallel = 1;"});
    struct measure wave = {.work = "What the fleet adds to a wave, for a small app", .unit = "ms"};
    for (int version = 2; version < 2 + (int)sized(15, 3); version++) {
        deploy_on_master(version);
        double taken = time_command(WORDS("molt", "fleet", "publish", "web"));
        EACH_NODE (node)
            taken -= (double)(time_of(node, "proven") - time_of(node, "trying"));
        record(&wave, "molt", taken / (double)rig.plan.nodes);
    }
    aim_at_most(&wave, 100);
    print_measure(&wave);
}

enum cost {
    RENEWALS,
    CALLS,
    WRITES,
    BYTES_SENT,
    PROCESSOR,
    DOWNLOADS,
    COSTS,
};

struct costs {
    double of[COSTS];
};

static struct costs costs_so_far(void)
{
    return (struct costs){{
        [RENEWALS] = etcd_renewals(),
        [CALLS] = etcd_other_calls(),
        [WRITES] = etcd_metric("etcd_debugging_mvcc_current_revision") / MOST_MEMBERS,
        [BYTES_SENT] = etcd_metric("etcd_network_client_grpc_sent_bytes_total"),
        [PROCESSOR] = etcd_metric("process_cpu_seconds_total") * 1000,
        [DOWNLOADS] = (double)occurrences(read_text("store/access.log"), "\"GET "),
    }};
}

static void print_figure(const char *work, const char *unit, double figure)
{
    struct measure measure = {.work = text("%zu nodes: %s", rig.plan.nodes, work), .unit = unit};
    record(&measure, "molt", figure);
    print_measure(&measure);
}

static double spent(const struct costs *before, const struct costs *after, enum cost cost)
{
    return after->of[cost] - before->of[cost];
}

static void measure_idling(void)
{
    millis began = monotonic_now();
    struct costs before = costs_so_far();
    pause_for((millis)sized(IDLE, IDLE / 5));
    double seconds = (double)(monotonic_now() - began) / SECOND;
    struct costs after = costs_so_far();
    print_figure("idle, lease renewals", "a second", spent(&before, &after, RENEWALS) / seconds);
    print_figure("idle, other calls to etcd and the store", "in all",
                 spent(&before, &after, CALLS) + spent(&before, &after, DOWNLOADS));
    print_figure("idle, etcd's CPU", "ms a second", spent(&before, &after, PROCESSOR) / seconds);
    print_figure("etcd's memory", "MiB", etcd_metric("process_resident_memory_bytes") / (1 << 20));
    print_figure("connections to etcd", "in all", etcd_connections());
}

static void measure_roll_out(void)
{
    deploy_on_master(2);
    struct costs before = costs_so_far();
    double taken = time_command(WORDS("molt", "fleet", "publish", "web"));
    struct costs after = costs_so_far();
    print_figure("a roll-out, five at a time", "ms", taken);
    print_figure("its calls to etcd", "in all", spent(&before, &after, CALLS));
    print_figure("its writes to etcd", "in all", spent(&before, &after, WRITES));
    print_figure("what etcd sends", "kB", spent(&before, &after, BYTES_SENT) / 1024);
    print_figure("etcd's CPU for it", "ms", spent(&before, &after, PROCESSOR));
    print_figure("its downloads", "in all", spent(&before, &after, DOWNLOADS));
    print_figure("keys and values in etcd", "kB",
                 (double)strlen(ETCDCTL("get", "--prefix", "/molt/")) / 1024);
}

Row(16)
{
    const char *nodes = getenv("BENCH_NODES");
    struct rig_plan plan = {.nodes = nodes ? (size_t)first_number(nodes) : sized(MOST_NODES, 5),
                            .probation = "100ms",
                            .master_settings = "automatic = false; parallel = 5;"};
    CHECK(plan.nodes <= MOST_NODES);
    start_rig(plan);
    measure_roll_out();
    pause_for(SECOND);
    measure_idling();
}
