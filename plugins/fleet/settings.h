/* The fleet app's `data`, checked. docs/fleet.md says what each key means. */
#pragma once

#include "plugins/fleet/net/etcd.h"
#include "plugins/fleet/net/store.h"
#include "plugins/fleet/release/announcement.h"

struct fleet_settings {
    struct etcd_cluster etcd;
    char *prefix;
    struct archive_store store;
    struct strings allow_links;

    struct strings publish;
    char *secret_key_file;
    struct secret_key secret_key;
    bool automatic;
    int64_t parallel, keep;

    struct strings follow;
    char *public_key_file;
    struct public_keys public_keys;
    char *name;
    millis lease;
};

/* Set by settings_load before any thread starts, and never changed. */
extern struct fleet_settings settings;

bool settings_load(json_t *data, char **error);
struct audience audience_of(const char *app);
