/* From a snapshot, or an earlier release, to a signed announcement in etcd. */
#include "plugins/fleet/publisher.h"
#include "plugins/fleet/release/archive.h"

static bool catch_up(struct publisher *publisher, struct rollout *found, bool *own, char **error)
{
    if (!rollout_fetch(found, publisher->app, error))
        return false;
    *own = publisher_adopt(publisher, found);
    return true;
}

static bool leaves_secrets_out(const char *source, int snapshot, char **error)
{
    const struct {
        const char *name, *file;
    } secrets[] = {
        {"the secret key", settings.secret_key_file},
        {"`etcd.password_file`", cluster.access.password_file},
        {"`etcd.key`", cluster.access.key},
        {"`store.password_file`", store.access.password_file},
        {"`store.token_file`", store.access.token_file},
        {"`store.key`", store.access.key},
    };
    for (size_t i = 0; source && i < COUNT(secrets); i++) {
        AUTO_FREE char *file = secrets[i].file ? realpath(secrets[i].file, NULL) : NULL;
        const char *inside = file ? path_below(file, source) : NULL;
        if (inside && faccessat(snapshot, inside, F_OK, 0) == 0)
            return FAIL(error, "%s is in the app's source, and would travel with it",
                        secrets[i].name);
    }
    return true;
}

/* A snapshot that molt prunes meanwhile could be packed in part. */
static bool is_still_kept(const char *app, const char *snapshot, char **error)
{
    AUTO_JSON json_t *status = local_status(app, error);
    AUTO_STRINGS struct strings kept = json_to_strings(json_object_get(status, "snapshots"));
    return strings_contain(&kept, snapshot) ||
           (status && FAIL(error, "the snapshot was pruned while it was packed"));
}

static bool pack(struct publisher *publisher, const char *snapshot, char **error)
{
    if (publisher->archive >= 0 && same_string(publisher->packed.snapshot, snapshot))
        return true;
    close_at(&publisher->archive);
    AUTO_PATHS struct app_paths paths = {0};
    if (local_paths(publisher->app, &paths, error))
        return false;
    AUTO_FREE char *path = own_path("apps/%s/packing", publisher->app);
    AUTO_FREE char *source = realpath(paths.source, NULL);
    AUTO_CLOSE int tree = open_snapshot(&paths, snapshot);
    if (tree < 0)
        return FAIL(error, "cannot open snapshot %s: %m", snapshot);
    AUTO_CLOSE int archive = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (archive < 0 || unlink(path) < 0)
        return FAIL(error, "cannot write %s: %m", path);
    struct archive_rules rules = {&paths.left_out, &settings.allow_links};
    if (!leaves_secrets_out(source, tree, error) ||
        !archive_pack(tree, source ? source : paths.source, rules, archive, error)) {
        replace_string(&publisher->unpackable, snapshot);
        return false;
    }
    if (!release_measure(&publisher->packed, archive, error) ||
        !is_still_kept(publisher->app, snapshot, error))
        return false;
    snprintf(publisher->packed.snapshot, SNAPSHOT_SIZE, "%s", snapshot);
    replace_string(&publisher->unpackable, NULL);
    publisher->archive = take_fd(&archive);
    return true;
}

static bool upload(struct publisher *publisher, char **error)
{
    const struct fleet_release *packed = &publisher->packed;
    if (!strings_contain(&publisher->stored, packed->hash)) {
        strings_add(&publisher->stored, packed->hash);
        if (!publisher_save(publisher, error))
            return false;
    }
    return store_put(publisher->app, packed->hash, publisher->archive, packed->size, error);
}

/* The last announcement, with its release among the earlier ones if its roll-out completed. */
static struct announcement history(const struct publisher *publisher)
{
    struct announcement next = publisher->last.announcement;
    if (publisher->last.phase == PHASE_COMPLETE)
        announcement_remember(&next, next.release, (size_t)settings.keep);
    return next;
}

/* A master that has lost both its notes and etcd's key goes on from what the nodes say. */
static bool take_number(struct publisher *publisher, bool own, char **error)
{
    AUTO_VIEW struct keyspace_view reports = {0};
    if (!own && !view_read(&reports, "reports/", error))
        return false;
    int64_t seen = highest_accepted(&reports, publisher->app);
    publisher->highest = 1 + (seen > publisher->highest ? seen : publisher->highest);
    return publisher_save(publisher, error);
}

/* The value of the roll-out's key. The caller frees it. */
static char *seal(const struct publisher *publisher, struct fleet_release release)
{
    struct announcement next = history(publisher);
    const struct fleet_release *before = announcement_find(&next, release.hash);
    release.number = publisher->highest;
    release.origin = before ? before->origin : release.number;
    next.release = release;
    next.parallel = settings.parallel;
    struct buffer value = new_object();
    announcement_seal(&next, cluster.prefix, publisher->app, &settings.secret_key, &value);
    add_text_member(&value, "phase", phase_names[PHASE_CANARY]);
    close_object(&value);
    return buffer_take(&value);
}

static int64_t announce(struct publisher *publisher, struct fleet_release release, char **error)
{
    AUTO_FREE char *key = rollout_key(publisher->app);
    AUTO_ROLLOUT struct rollout found = {0};
    for (int64_t signed_as = 0;;) {
        bool own;
        if (!catch_up(publisher, &found, &own, error))
            return 0;
        if (own && found.announcement.release.number == signed_as) {
            note("%s: release %jd is announced: snapshot %s, %s", publisher->app,
                 (intmax_t)signed_as, release.snapshot, size_label((uint64_t)release.size).text);
            return signed_as;
        }
        if (!take_number(publisher, own, error))
            return 0;
        signed_as = publisher->highest;
        AUTO_FREE char *value = seal(publisher, release);
        struct etcd_transaction write = {.only_if = {{key, MODIFIED_AT, found.revision}}};
        if (!etcd_put(&write, key, value, 0, error))
            return 0;
    }
}

int64_t publish(struct publisher *publisher, const char *snapshot, bool again, char **error)
{
    AUTO_ROLLOUT struct rollout found = {0};
    bool own;
    if (!catch_up(publisher, &found, &own, error))
        return 0;
    const struct fleet_release *announced = &found.announcement.release;
    int64_t number = announced->number;
    if (!own || !same_string(announced->snapshot, snapshot) || found.phase == PHASE_REJECTED ||
        (again && !rollout_is_open(&found))) {
        bool stored = pack(publisher, snapshot, error) && upload(publisher, error);
        number = stored ? announce(publisher, publisher->packed, error) : 0;
    }
    if (!number)
        return 0;
    close_at(&publisher->archive);
    replace_string(&publisher->snapshot, snapshot);
    return publisher_save(publisher, error) ? number : 0;
}

/* Whoever has just copied files in means those, though molt may still be waiting for quiet. A
 * rollback on the master stands. */
static json_t *deploy_source(const char *app, char **error)
{
    AUTO_JSON json_t *before = local_status(app, error);
    const char *ahead = string_member(before, "source_ahead");
    if (!before || (ahead && after_prefix(ahead, "rolled back")))
        return take_pointer(&before);
    AUTO_JSON json_t *after = NULL;
    AUTO_FREE char *why = NULL;
    if (local_hold(app, &why) && !local_release(app, true, &after, &why) &&
        !is_on_hold(after, &why))
        return take_pointer(&after);
    set_error(error, "the master itself cannot deploy it: %s", why);
    return NULL;
}

int64_t publish_now(struct publisher *publisher, char **error)
{
    pthread_mutex_lock(&publisher->lock);
    AUTO_JSON json_t *status = deploy_source(publisher->app, error);
    const char *live = string_member(status, "snapshot");
    if (status && !live)
        set_error(error, "%s runs from no snapshot on the master", publisher->app);
    int64_t number = live ? publish(publisher, live, true, error) : 0;
    pthread_mutex_unlock(&publisher->lock);
    return number;
}

static const struct fleet_release *find_numbered(const struct announcement *kept, int64_t number)
{
    for (size_t i = 0; i < kept->earlier_count; i++)
        if (kept->earlier[i].number == number || kept->earlier[i].origin == number)
            return &kept->earlier[i];
    return NULL;
}

/* By origin, so that one rollback after another goes further back. */
static const struct fleet_release *find_previous(const struct announcement *kept)
{
    const struct fleet_release *best = NULL;
    for (const struct fleet_release *at = kept->earlier; at < kept->earlier + kept->earlier_count;
         at++)
        if (at->origin < kept->earlier[0].origin && (!best || at->origin > best->origin))
            best = at;
    return best;
}

static int64_t announce_earlier(struct publisher *publisher, int64_t number, char **error)
{
    AUTO_ROLLOUT struct rollout found = {0};
    bool own;
    if (!catch_up(publisher, &found, &own, error))
        return 0;
    struct announcement kept = history(publisher);
    if (!number && rollout_is_open(&publisher->last))
        number = kept.earlier[0].number;
    const struct fleet_release *target =
        number ? find_numbered(&kept, number) : find_previous(&kept);
    if (target)
        return announce(publisher, *target, error);
    if (number)
        set_error(error, "release %jd of %s is not kept; `molt fleet status` lists those that are",
                  (intmax_t)number, publisher->app);
    else
        set_error(error, "%s has no earlier release to roll back to", publisher->app);
    return 0;
}

int64_t roll_back(struct publisher *publisher, int64_t number, char **error)
{
    pthread_mutex_lock(&publisher->lock);
    int64_t announced = announce_earlier(publisher, number, error);
    pthread_mutex_unlock(&publisher->lock);
    return announced;
}
