/* Releases that a node must not take. The test plays the master, and writes to etcd and the store
 * what no master would. */
#include <fcntl.h>
#include <unistd.h>

#include "plugins/fleet/release/announcement.h"
#include "tests/extra/fleet/rig.h"

#define KEY "/molt/releases/web"

static const char *fingerprint(const struct host *node)
{
    use_molt(node->molt);
    return text("%s %s %s", status_text("web", "snapshot"),
                json_shown(status_of("web", "domains.0.pid")),
                shell("find %s/app -mindepth 1 -printf '%%p %%i %%C@\\n' | sort", node->name));
}

static const char *before[MOST_NODES];

static void start_without_master(void)
{
    start_rig((struct rig_plan){.nodes = 5});
    write_text("first", ETCDCTL("get", "--print-value-only", KEY));
    publish_version(2);
    stop_host(&rig.master);
    EACH_NODE (node)
        before[node - rig.nodes] = fingerprint(node);
}

static void check_refused(const json_t *sealed, const char *message)
{
    ETCDCTL("put", KEY, json_shown(sealed));
    use_molt(rig.nodes[0].molt);
    EVENTUALLY_SAYING(occurrences(MUST("fleet", "status"), message) == 5, "no \"%s\" in:\n%s",
                      message, MUST("fleet", "status"));
    CHECK(occurrences(MUST("fleet", "status"), "  2        refused  running\n") == 5);
    EACH_NODE (node) {
        CHECK(same_string(fingerprint(node), before[node - rig.nodes]));
        CHECK(same_string(shell("ls -A %s", node->name), "app\nmolt.conf\nstate\n"));
        EVENTUALLY(contains(molt_output(), message));
    }
    CHECK(all_serve(2));
}

/* Signs the file "forged.tar.zst" as a next release, and puts it in the store as `*stored`. */
static json_t *seal(const char *key_file, const char *app, const char **stored)
{
    static int64_t number = 10;
    struct secret_key key;
    struct announcement announcement = {.release = {.number = ++number}, .parallel = 5};
    AUTO_FREE char *error = NULL;
    AUTO_CLOSE int archive = open("forged.tar.zst", O_RDONLY | O_CLOEXEC);
    CHECK(secret_key_read(key_file, &key, &error));
    CHECK(release_measure(&announcement.release, archive, &error));
    *stored = text("store/files/web-%s.tar.zst", announcement.release.hash);
    copy_file("forged.tar.zst", *stored);
    AUTO_BUFFER struct buffer sealed = {0};
    open_object(&sealed, NULL);
    announcement_seal(&announcement, "/molt", app, &key, &sealed);
    close_object(&sealed);
    return json_parsed(sealed.bytes);
}

SystemTest(fleet, a_tampered_truncated_unsigned_or_replayed_release_is_refused)
{
    start_without_master();
    put_version(3, NULL, NULL);
    shell("tar -C master/app --zstd -cf forged.tar.zst run server");
    const char *stored;

    json_t *sealed = seal("key", "web", &stored);
    shell("printf XXXX | dd of=%s bs=1 seek=999 conv=notrunc 2>&1", stored);
    check_refused(sealed, "the archive was altered: its hash is not the one that was signed");
    sealed = seal("key", "web", &stored);
    CHECK(truncate(stored, 999) == 0);
    check_refused(sealed, "the archive is truncated: it has 999 of the");
    sealed = seal("key", "web", &stored);
    CHECK(truncate(stored, 1L << 36) == 0);
    check_refused(sealed, "the archive was altered: it is longer than");

    sealed = seal("key", "web", &stored);
    json_object_del(sealed, "signature");
    check_refused(sealed, "the announcement is not signed");
    MUST("fleet", "keygen", "other");
    check_refused(seal("other", "web", &stored), "signature does not match `public_key`");
    check_refused(seal("key", "shop", &stored), "is a replay: it was signed for shop in /molt");

    /* What was seen outlasts the fleet app. */
    EACH_NODE (node) {
        use_molt(node->molt);
        MUST("restart", "fleet");
    }
    check_refused(json_parsed(read_text("first")), "is a replay: it is of release 1, and release");

    start_host(&rig.master);
    publish_version(4);
    CHECK(all_serve(4));
}

SystemTest(fleet, an_archive_whose_paths_or_links_lead_outside_is_refused)
{
    start_without_master();
    make_directory("outside");
    write_text("made/file", "");
    const char *stored, *tar = "tar -C made --zstd -Pcf forged.tar.zst";

    shell("%s --transform 's,^,../../outside/,' file", tar);
    check_refused(seal("key", "web", &stored), "the path ../../outside/file leads outside the app");
    shell("%s --transform 's,^,%s/,' file", tar, sandbox_path("outside"));
    check_refused(seal("key", "web", &stored),
                  text("the path %s/file leads", sandbox_path("outside")));
    shell("ln -s ../../outside made/up; %s --transform 's,^file,up/file,' up file", tar);
    check_refused(seal("key", "web", &stored), "the link up leads outside the app");
    shell("ln -s '%s' made/away; %s away", sandbox_path("outside"), tar);
    check_refused(seal("key", "web", &stored), "the link away leads outside the app");
    CHECK(count_entries("outside") == 0);
}

SystemTest(fleet, a_finished_roll_out_cannot_be_turned_back_without_a_signature)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 1});
    publish_version(2);
    EVENTUALLY(contains(read_text("node1/state/data/fleet/apps/web/following.json"), "complete"));
    json_t *value = json_parsed(ETCDCTL("get", "--print-value-only", KEY));
    json_object_set_new(value, "phase", json_string("rejected"));
    ETCDCTL("put", KEY, json_shown(value));
    THROUGHOUT(2 * SECOND, all_serve(2));
}

SystemTest(fleet, publish_fails_and_names_a_node_that_refuses)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 2});
    remove_tree(file_on(&rig.nodes[1], "app"));
    put_version(2, NULL, NULL);
    struct outcome outcome = FLEET("publish", "web");
    CHECK_CONTAINS(outcome.err, "is on 1 of 2 nodes; not on node2: cannot open the source");
    CHECK(outcome.status == 1 && served_version(rig.nodes[0].address) == 2);

    make_directory(file_on(&rig.nodes[1], "app"));
    CHECK(FLEET("publish", "web").status == 0 && all_serve(2));
}
