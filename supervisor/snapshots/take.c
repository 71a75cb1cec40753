/* Taking a snapshot: list the source, learn from the latest snapshot which files are unchanged,
 * patch the spare tree, see that the source stood still, and rename. */
#include <time.h>

#include "supervisor/snapshots/internal.h"

enum {
    TRIES = 5,
    FIRST_PAUSE_US = 10000,
};

/* File times come from a clock that ticks this seldom, or on some file systems far more so. */
#define CLOCK_TICK (NANOSECONDS / 50)
#define COARSE_TICK (2 * NANOSECONDS)

struct take {
    struct storage *storage;
    const struct store_request *request;
    struct store_job *job;
    int64_t began;

    struct source_reader source;
    bool built;
    /* Where the app runs, two snapshots to link from, and one with the new id. They are
     * often the same, and then audited once. */
    struct audit audits[4];
    const struct audit *current, *base;
};

static const struct audit *audit_once(struct take *take, const char *run_directory)
{
    struct audit *audit = take->audits;
    for (; audit->run_directory; audit++)
        if (same_string(audit->run_directory, run_directory))
            return audit;
    if (audit_tree(take->job, run_directory, audit))
        return audit;
    audit_free(audit);
    return NULL;
}

static bool list_new_tree(void *context, struct copy_task *task)
{
    struct take *take = context;
    take->source.task = task;
    bool listed = list_source(&take->source);
    take->source.task = &take->job->task;
    return listed;
}

/* With `force`, a current run directory that cannot be audited is no obstacle. */
static bool audit_old_trees(void *context, struct copy_task *jobs_own)
{
    (void)jobs_own;
    struct take *take = context;
    const struct store_request *request = take->request;
    if (request->current && !(take->current = audit_once(take, request->current)) &&
        !request->force)
        return false;
    struct snapshot_id bases[] = {take->storage->latest, snapshot_of(take->request->current)};
    for (size_t i = 0; i < COUNT(bases) && !take->base; i++) {
        const struct audit *audit = audit_once(take, bases[i].text);
        take->base = audit && !audit->lost ? audit : NULL;
    }
    return true;
}

/* Who the app runs as was decided from the source's owner a moment ago. */
static bool owner_is_unchanged(const struct take *take)
{
    const struct route *route = &take->source.route;
    for (size_t i = 0; !take->request->settings->user && i < route->controller_count; i++)
        if (route->controllers[i] != take->request->uid)
            return FAIL_COPY(&take->job->task,
                             "user %u controls the source, but the app runs as %u",
                             route->controllers[i], take->request->uid);
    return true;
}

/* Before the source is listed, as the directories that this makes are part of it. */
static bool prepare_persisted(struct take *take)
{
    const struct store_request *request = take->request;
    if (!request->settings->persist.count)
        return true;
    if (request->current && !request->force) {
        AUTO_FREE char *path = storage_manifest(take->storage, request->current);
        AUTO_LISTING struct listing current = {0};
        AUTO_LISTING struct listing links = {0};
        listing_append(&links, copy_bytes("", 0))->mode = S_IFDIR;
        manifest_read(path, &current);
        if (!persist_add_links(&take->source, &links) ||
            !persist_keeps_data(&current, &links, &take->job->task))
            return false;
    }
    return persist_make_directories(&take->source, request->uid, request->gid);
}

static bool read_source(struct take *take)
{
    if (!source_reader_open(&take->source) || !owner_is_unchanged(take) ||
        !prepare_persisted(take) ||
        !run_both(&take->job->task, take->storage->large, list_new_tree, audit_old_trees, take) ||
        !persist_add_links(&take->source, &take->source.listing))
        return false;
    scratch_mark(&take->source, take->request->uid);
    adapt_listing(&take->source);
    return true;
}

/* The entry keeps the size that it has in the source. */
static bool hash_source_file(struct take *take, struct listing_entry *entry)
{
    uint64_t size = entry->size;
    bool hashed = content_from_source(&take->source, -1, entry);
    entry->size = size;
    return hashed;
}

static bool can_share(const struct listing_entry *entry, const struct listing_entry *old)
{
    if (old->changed || old->mode != entry->mode || !same_string(old->detail, entry->detail))
        return false;
    return S_ISLNK(entry->mode) ||
           (entry->hashed && old->hash == entry->hash && old->mtime == entry->mtime &&
            old->uid == entry->uid && old->gid == entry->gid);
}

/* Finds the hashes that can be had without copying, and the files that can be linked. */
static bool match_with_base(struct take *take)
{
    if (!take->base)
        return true;
    EACH_ENTRY (entry, &take->source.listing) {
        const struct listing_entry *old = listing_find(&take->base->manifest, entry->path);
        if (!old || S_ISDIR(entry->mode))
            continue;
        bool comparable = S_ISREG(entry->mode) && S_ISREG(old->mode) && !entry->hashed;
        if (comparable && old->stamp == entry->stamp) {
            entry->hash = old->hash;
            entry->is_data = old->is_data;
            entry->hashed = true;
            entry->detail = copy_string(old->detail);
        } else if (comparable && (old->size == entry->size || old->mtime == entry->mtime) &&
                   !hash_source_file(take, entry)) {
            return false;
        }
        if (can_share(entry, old)) {
            entry->inode = old->inode;
            entry->size = S_ISREG(entry->mode) ? old->size : entry->size;
        }
    }
    return true;
}

static bool all_hashed(const struct listing *listing)
{
    EACH_ENTRY (entry, listing)
        if (S_ISREG(entry->mode) && !entry->hashed)
            return false;
    return true;
}

static bool build(struct take *take)
{
    take->built = true;
    const struct audit *base = take->base;
    bool cloned = base && same_string(take->storage->spare.text, base->run_directory);
    struct patch patch = {&take->source.listing, base ? base->fd : -1, .source = &take->source};
    return storage_patch_spare(take->job, cloned ? &base->manifest : NULL, patch) &&
           source_is_as_listed(&take->source);
}

/* A file that changed just before the listing could change again and keep its stamp. */
static void distrust_recent_stamps(struct take *take)
{
    EACH_ENTRY (entry, &take->source.listing) {
        int64_t tick = entry->ctime % NANOSECONDS ? CLOCK_TICK : COARSE_TICK;
        if (S_ISREG(entry->mode) && entry->ctime > take->began - tick)
            entry->stamp = 0;
    }
}

/* Keeps what was learnt about the source, so that the same files are not read again. */
static void refresh_manifest(struct take *take, const struct audit *same_id)
{
    bool learnt = false;
    EACH_ENTRY (old, &same_id->manifest) {
        const struct listing_entry *entry = listing_find(&take->source.listing, old->path);
        if (!entry)
            return;
        uint64_t size = old->role == ROLE_PERSIST ? entry->size : old->size;
        learnt |= old->stamp != entry->stamp || old->size != size;
        old->stamp = entry->stamp;
        old->size = size;
    }
    const char *current = take->request->current;
    bool in_use = same_string(snapshot_of(current).text, same_id->run_directory);
    const char *names[] = {same_id->run_directory, in_use ? current : same_id->run_directory};
    for (size_t i = 0; learnt && i < (same_string(names[0], names[1]) ? 1 : 2); i++) {
        AUTO_FREE char *path = storage_manifest(take->storage, names[i]);
        manifest_write(path, &same_id->manifest);
    }
}

static bool publish(struct take *take, const char *id)
{
    bool in_use = same_string(snapshot_of(take->request->current).text, id);
    if (take->current && (!in_use || take->current->damaged_file) &&
        !audit_allows_leaving(take->job, take->current))
        return false;
    const struct audit *same_id = audit_once(take, id);
    if (!same_id)
        return false;
    AUTO_FREE char *damage = audit_damage(same_id, in_use);
    if (damage && !take->built && !build(take))
        return false;
    distrust_recent_stamps(take);
    if (!damage) {
        refresh_manifest(take, same_id);
        return true;
    }
    if (!same_string(listing_id(&take->source.listing).text, id))
        return fail_unsettled(&take->job->task, "");
    AUTO_FREE char *aside = NULL;
    if (!storage_publish(take->storage, id, &take->source.listing, &aside, &take->job->task))
        return false;
    take->built = false;
    if (aside)
        set_error(&take->job->warning, "%s; it was made anew, and the old one is kept as %s",
                  damage, aside);
    return true;
}

static bool try_once(struct take *take)
{
    if (!read_source(take) || !match_with_base(take) ||
        (!all_hashed(&take->source.listing) && !build(take)))
        return false;
    struct snapshot_id id = listing_id(&take->source.listing);
    if (!publish(take, id.text))
        return false;
    take->storage->latest = id;
    take->storage->large = take->source.listing.count >= LARGE_TREE;
    take->job->name = copy_string(id.text);
    return true;
}

static void clean_up(struct take *take, bool failed)
{
    /* What a failure leaves may be what fills the disk. */
    if (take->built && !take->job->task.progress.cancelled &&
        (failed || take->source.listing.count < LARGE_TREE))
        storage_drop_spare(take->storage);
    source_reader_close(&take->source);
    for (size_t i = 0; i < COUNT(take->audits); i++)
        audit_free(&take->audits[i]);
}

enum store_verdict take_snapshot(struct store_job *job)
{
    for (unsigned tries = 1;; tries++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        struct take take = {
            job->storage, &job->request, job, nanoseconds(now),
            .source = {job->request.settings, &job->task, .patient = job->request.patient}};
        bool taken = try_once(&take);
        bool goes_on = !taken && job->task.unsettled && (job->request.patient || tries < TRIES);
        clean_up(&take, !taken && !goes_on);
        if (!goes_on || job->request.patient)
            return taken ? STORE_DONE : goes_on ? STORE_UNSETTLED : STORE_FAILED;
        copy_task_free(&job->task);
        usleep((useconds_t)FIRST_PAUSE_US << tries);
    }
}
