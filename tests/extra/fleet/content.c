/* What travels and what stays, and the ways to a store and to etcd. */
#include <unistd.h>

#include "tests/extra/fleet/rig.h"

SystemTest(fleet, persisted_and_excluded_paths_neither_travel_nor_are_touched)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 1});
    const char *const kept[] = {"uploads/photo", "var/app.db", "var/app.db-wal", ".env", "app.log"};
    for (size_t i = 0; i < COUNT(kept); i++) {
        write_text(text("master/app/%s", kept[i]), "the master's");
        write_text(text("node1/app/%s", kept[i]), "the node's");
    }
    write_text("master/app/uploads/secret", "");
    write_text("master/app/old/page", "");
    shell("mkdir master/app/public; ln -s \"$PWD/master/app/uploads\" master/app/public/up");
    publish_version(2);
    CHECK(same_string(read_text("node1/state/apps/web/current/public/up/photo"), "the node's"));

    remove_tree("master/app/old");
    write_text("node1/app/stray", "");
    EVENTUALLY(contains(node_says(&rig.nodes[0], "message"), "it was changed on this node"));
    publish_version(3);
    for (size_t i = 0; i < COUNT(kept); i++)
        CHECK(same_string(read_text(text("node1/app/%s", kept[i])), "the node's"));
    CHECK(!exists("node1/app/old") && !exists("node1/app/stray"));
    CHECK(count_entries("node1/app/uploads") == 1);
    const char *packed = shell("for archive in store/files/*; do tar -tf $archive; done");
    CHECK(contains(packed, "old/page") && !contains(packed, "uploads") &&
          !contains(packed, "app.db"));
}

SystemTest(fleet, a_virtual_environment_runs_from_the_nodes_own_snapshot)
{
    const char *links = "allow_links = [\"/usr/bin\"];";
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 1, .node_settings = links});
    write_text("master/app/.molt-hold", "");
    shell("/usr/bin/python3 -m venv --without-pip master/app/venv");
    write_bytes("master/app/venv/bin/tool", "", 0, 0755);
    write_text("script",
               text("#!%s\nimport os, sys\nopen('%s', 'a').write(sys.prefix + '\\n')\n"
                    "os.execv('./server', ['server'])\n",
                    sandbox_path("master/app/venv/bin/python"), sandbox_path("prefixes")));
    shell("cat script >master/app/run; rm master/app/.molt-hold");
    CHECK_CONTAINS(FLEET("publish", "web").err,
                   "to /usr/bin/python3, which is not in `allow_links`");

    rig.plan.master_settings = text("automatic = false; %s", links);
    stop_host(&rig.master);
    start_host(&rig.master);
    AWAIT_STATE("web", "running");
    CHECK(FLEET("publish", "web").status == 0);
    CHECK_CONTAINS(read_text("prefixes"), sandbox_path("node1/state/apps/web/snapshots/"));
}

SystemTest(fleet, a_lone_module_travels_through_a_shared_directory)
{
    make_directory("shared");
    put_module("master/app/m.so", 1, "");
    write_text("node1/app/neighbour", "");
    start_rig((struct rig_plan){.servers.members = 1,
                                .nodes = 2,
                                .app = "module = \"app/m.so\";",
                                .store = text("store = { url = \"%s\"; };", sandbox_path("shared")),
                                .master_settings = "keep = 1;"});
    for (int version = 2; version <= 3; version++) {
        put_module("master/app/m.so", version, "");
        EVENTUALLY(is_complete(version));
    }
    EACH_NODE (node) {
        use_molt(node->molt);
        CHECK(call_number("web", "version") == 3);
    }
    CHECK(same_string(shell("ls -A node1/app"), "m.so\nneighbour\n"));
    EVENTUALLY(count_entries("shared") == 2);
}

SystemTest(fleet, etcd_and_the_store_can_demand_tls_certificates_and_passwords)
{
    start_rig((struct rig_plan){.servers.secure = true, .nodes = 2});
    pause_for(4 * SECOND); /* for etcd's tokens to expire */
    publish_version(2);
    CHECK(all_serve(2));

    const char *password = read_text("password");
    write_text("password", "guess");
    put_version(3, NULL, NULL);
    const char *complaint = FLEET("publish", "web").err;
    CHECK(contains(complaint, "the store answered 401") ||
          contains(complaint, "authentication failed"));
    write_text("password", password);

    shell("openssl req -x509 -noenc -newkey ec -pkeyopt group:P-256 -subj /CN=other "
          "-keyout /dev/null -out ca.pem 2>&1");
    CHECK_CONTAINS(FLEET("status").err, "certificate");
}

SystemTest(fleet, a_second_node_of_the_same_name_is_turned_away)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 1});
    shell("mkdir -p twin/app; sed 's/%s/%s/' node1/molt.conf >twin/molt.conf", rig.nodes[0].address,
          free_address());
    launch_molt((struct molt_plan){.arguments = WORDS("twin/molt.conf"), .state = "twin/state"});
    EVENTUALLY(contains(molt_output(), "another node that is up is called node1; set `name`"));
    CHECK(!exists("twin/app/run"));
}

SystemTest(fleet, the_secret_key_is_never_published)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 1});
    shell("mv key master/app/key; ln -s master/app/key key");
    CHECK_CONTAINS(FLEET("publish", "web").err, "the secret key is in the app's source");
    CHECK(count_entries("store/files") == 1);
}

SystemTest(fleet, the_fleets_credentials_are_never_published)
{
    write_text("token", "sesame\n");
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 1});
    shell("mv token master/app/token; ln -s master/app/token token");
    CHECK_CONTAINS(FLEET("publish", "web").err, "`store.token_file` is in the app's source");
    CHECK(count_entries("store/files") == 1);
}

SystemTest(fleet, the_store_can_demand_a_token)
{
    write_text("token", "sesame\n");
    const char *rules = "if ($http_authorization != 'Bearer sesame') { return 403; }";
    start_rig((struct rig_plan){.servers = {.members = 1, .store_rules = rules}, .nodes = 1});
    write_text("token", "guess\n");
    CHECK_CONTAINS(FLEET("publish", "web").err, "the store answered 403 to PUT");
}

SystemTest(fleet, publishing_again_mends_a_changed_node_and_restarts_no_other)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 2});
    put_program("node1/app/server", 7, "");
    EVENTUALLY(served_version(rig.nodes[0].address) == 7);
    CHECK(FLEET("publish", "web").status == 0 && all_serve(1));
    CHECK(starts_of(1, &rig.nodes[1]) == 1 && count_entries("store/files") == 1);
}
