/* Taking a snapshot: list the source, learn from the latest snapshot which files are unchanged,
 * patch the spare tree, see that the source stood still, and rename. */
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "supervisor/snapshots/audit.h"
#include "supervisor/snapshots/content.h"
#include "supervisor/snapshots/jobs.h"
#include "supervisor/snapshots/layout.h"
#include "supervisor/snapshots/manifest.h"
#include "supervisor/source/acl.h"

enum {
    TRIES = 5,
    FIRST_PAUSE_US = 10000,
};

/* File times come from a clock that ticks this seldom, or on some file systems far more so. */
#define CLOCK_TICK (NANOSECONDS / 50)
#define COARSE_TICK (2 * NANOSECONDS)

struct take {
    struct shelf *shelf;
    const struct store_request *request;
    struct effort *effort;
    struct outcome *outcome;
    int64_t began;

    struct origin origin;
    struct listing listing;
    struct stage stage;
    bool built;
    /* The place where the app runs, two snapshots to link from, and one with the new id. They are
     * often the same, and then audited once. */
    struct audit audits[4];
    const struct audit *current, *base;
    struct trouble audit_trouble;
};

static const struct audit *audit_once(struct take *take, const char *place, struct trouble *trouble)
{
    struct audit *audit = take->audits;
    for (; audit->place; audit++)
        if (same_string(audit->place, place))
            return audit;
    if (audit_place(take->shelf, place, take->effort, audit, trouble))
        return audit;
    audit_free(audit);
    return NULL;
}

static void list_source(void *context)
{
    struct take *take = context;
    origin_list(&take->origin, take->effort, &take->listing, &take->outcome->trouble);
}

static void audit_old_trees(void *context)
{
    struct take *take = context;
    if (take->request->current)
        take->current = audit_once(take, take->request->current, &take->audit_trouble);
    struct snapshot_id bases[] = {take->shelf->latest, snapshot_of(take->request->current)};
    for (size_t i = 0; i < COUNT(bases) && !take->base; i++) {
        AUTO_TROUBLE struct trouble ignored = {0};
        const struct audit *audit = audit_once(take, bases[i].text, &ignored);
        take->base = audit && !audit->lost ? audit : NULL;
    }
}

/* Who the app runs as was decided from the source's owner a moment ago. */
static bool owner_is_unchanged(const struct take *take, struct trouble *trouble)
{
    const struct route *route = &take->origin.route;
    for (size_t i = 0; !take->request->settings->user && i < route->controller_count; i++)
        if (route->controllers[i] != take->request->uid)
            return FAIL(&trouble->message, "user %u controls the source, but the app runs as %u",
                        route->controllers[i], take->request->uid);
    return true;
}

/* Before the source is listed, as the directories that this makes are part of it. */
static bool prepare_persisted(struct take *take, struct trouble *trouble)
{
    const struct store_request *request = take->request;
    if (!request->settings->persist.count)
        return true;
    if (request->current && !request->force) {
        AUTO_FREE char *path = shelf_manifest(take->shelf, request->current);
        AUTO_LISTING struct listing current = {0};
        AUTO_LISTING struct listing links = {0};
        listing_append(&links, copy_bytes("", 0))->mode = S_IFDIR;
        manifest_read(path, &current);
        if (!layout_link(&take->origin, &links, trouble) ||
            !layout_keeps_data(&current, &links, trouble))
            return false;
    }
    return layout_make_directories(&take->origin, request->uid, request->gid, trouble);
}

static bool survey(struct take *take, struct trouble *trouble)
{
    const struct settings *settings = take->request->settings;
    take->origin.patient = take->request->patient;
    if (!origin_open(&take->origin, settings, trouble) || !owner_is_unchanged(take, trouble) ||
        !prepare_persisted(take, trouble))
        return false;
    run_both(take->shelf->large, list_source, take, audit_old_trees, take);
    if (trouble->message)
        return false;
    if (take->audit_trouble.message && !take->request->force)
        return FAIL(&trouble->message, "%s", take->audit_trouble.message);
    if (!layout_link(&take->origin, &take->listing, trouble))
        return false;
    layout_mark_scratch(&take->origin, take->request->uid, &take->listing);
    origin_adapt(&take->origin, &take->listing);
    return true;
}

static bool hash_source_file(struct take *take, struct cursor *cursor, struct entry *entry,
                             struct trouble *trouble)
{
    AUTO_CLOSE int fd = origin_open_file(&take->origin, cursor, entry, trouble);
    if (fd < 0)
        return false;
    entry->detail = acl_read(fd);
    struct transfer transfer = {fd, -1, take->effort, &take->origin.spellings, &take->listing};
    struct entry copy = *entry;
    if (!content_transfer(&transfer, &copy, trouble))
        return false;
    entry->hash = copy.hash;
    entry->is_data = copy.is_data;
    entry->hashed = true;
    return true;
}

static bool can_share(const struct entry *entry, const struct entry *old)
{
    if (old->changed || old->mode != entry->mode || !same_string(old->detail, entry->detail))
        return false;
    return S_ISLNK(entry->mode) ||
           (entry->hashed && old->hash == entry->hash && old->mtime == entry->mtime &&
            old->uid == entry->uid && old->gid == entry->gid);
}

/* Finds the hashes that can be had without copying, and the files that can be linked. */
static bool match_with_base(struct take *take, struct trouble *trouble)
{
    if (!take->base)
        return true;
    AUTO_CURSOR struct cursor cursor = {.root = take->origin.route.fd};
    size_t at = 0;
    EACH_ENTRY (entry, &take->listing) {
        const struct entry *old = listing_seek(&take->base->manifest, &at, entry->path);
        if (!old || S_ISDIR(entry->mode))
            continue;
        bool comparable = S_ISREG(entry->mode) && S_ISREG(old->mode) && !entry->hashed;
        if (comparable && old->stamp == entry->stamp) {
            entry->hash = old->hash;
            entry->is_data = old->is_data;
            entry->hashed = true;
            entry->detail = copy_string(old->detail);
        } else if (comparable && (old->size == entry->size || old->mtime == entry->mtime) &&
                   !hash_source_file(take, &cursor, entry, trouble)) {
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

static bool build(struct take *take, struct trouble *trouble)
{
    take->built = true;
    const struct audit *base = take->base;
    bool cloned = base && same_string(take->shelf->spare.text, base->place);
    if (!stage_open(take->shelf, cloned ? &base->manifest : NULL, take->effort, &take->stage,
                    trouble))
        return false;
    struct patch patch = {take->stage.fd, &take->listing, base ? base->fd : -1, &take->origin,
                          take->effort};
    return patch_tree(&patch, take->stage.present, trouble) &&
           origin_unmoved(&take->origin, take->effort, &take->listing, trouble);
}

/* A file that changed just before the listing could change again and keep its stamp. */
static void distrust_recent_stamps(struct take *take)
{
    EACH_ENTRY (entry, &take->listing) {
        int64_t tick = entry->ctime % NANOSECONDS ? CLOCK_TICK : COARSE_TICK;
        if (S_ISREG(entry->mode) && entry->ctime > take->began - tick)
            entry->stamp = 0;
    }
}

/* Keeps what was learnt about the source, so that the same files are not read again. */
static void refresh_manifest(struct take *take, const struct audit *twin)
{
    bool learnt = false;
    size_t at = 0;
    EACH_ENTRY (old, &twin->manifest) {
        const struct entry *entry = listing_seek(&take->listing, &at, old->path);
        if (!entry)
            return;
        uint64_t size = old->role == ROLE_PERSIST ? entry->size : old->size;
        learnt |= old->stamp != entry->stamp || old->size != size;
        old->stamp = entry->stamp;
        old->size = size;
    }
    const char *current = take->request->current;
    bool in_use = same_string(snapshot_of(current).text, twin->place);
    const char *places[] = {twin->place, in_use ? current : twin->place};
    for (size_t i = 0; learnt && i < (same_string(places[0], places[1]) ? 1 : 2); i++) {
        AUTO_FREE char *path = shelf_manifest(take->shelf, places[i]);
        manifest_write(path, &twin->manifest);
    }
}

static bool shelve(struct take *take, const char *id, struct trouble *trouble)
{
    struct outcome *outcome = take->outcome;
    bool in_use = same_string(snapshot_of(take->request->current).text, id);
    if (take->current && (!in_use || take->current->vital) &&
        !audit_lets_go(take->shelf, take->current, take->request->force, &outcome->warning,
                       trouble))
        return false;
    const struct audit *twin = audit_once(take, id, trouble);
    if (!twin)
        return false;
    AUTO_FREE char *damage = audit_damage(twin, in_use);
    if (damage && !take->built && !build(take, trouble))
        return false;
    distrust_recent_stamps(take);
    if (!damage) {
        refresh_manifest(take, twin);
        return true;
    }
    if (!same_string(listing_id(&take->listing).text, id))
        return trouble_unsettled(trouble, "");
    AUTO_FREE char *aside = NULL;
    if (!shelf_publish(take->shelf, id, &take->listing, &aside, trouble))
        return false;
    take->built = false;
    if (aside)
        set_error(&outcome->warning, "%s; it was made anew, and the old one is kept as %s", damage,
                  aside);
    return true;
}

static bool try_once(struct take *take, struct trouble *trouble)
{
    if (!survey(take, trouble) || !match_with_base(take, trouble) ||
        (!all_hashed(&take->listing) && !build(take, trouble)))
        return false;
    struct snapshot_id id = listing_id(&take->listing);
    if (!shelve(take, id.text, trouble))
        return false;
    take->shelf->latest = id;
    take->shelf->large = take->listing.count >= LARGE_TREE;
    take->outcome->name = copy_string(id.text);
    take->outcome->is_place = !layout_has_scratch(&take->listing);
    return true;
}

static void clean_up(struct take *take, bool failed)
{
    /* What a failure leaves may be what fills the disk. */
    if (take->built && !take->effort->cancelled && (failed || take->listing.count < LARGE_TREE))
        shelf_drop_spare(take->shelf);
    stage_close(&take->stage);
    origin_close(&take->origin);
    listing_free(&take->listing);
    for (size_t i = 0; i < COUNT(take->audits); i++)
        audit_free(&take->audits[i]);
    trouble_free(&take->audit_trouble);
}

void take_snapshot(struct shelf *shelf, const struct store_request *request, struct effort *effort,
                   struct outcome *outcome)
{
    struct trouble *trouble = &outcome->trouble;
    for (unsigned tries = 1;; tries++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        struct take take = {shelf, request, effort, outcome, nanoseconds(now), .stage.fd = -1};
        bool taken = try_once(&take, trouble);
        bool unsettled = !taken && trouble->unsettled;
        bool goes_on = unsettled && (request->patient || tries < TRIES);
        clean_up(&take, !taken && !goes_on);
        outcome->verdict = taken ? STORE_DONE : goes_on ? STORE_UNSETTLED : STORE_FAILED;
        if (!goes_on || request->patient)
            return;
        trouble_free(trouble);
        usleep((useconds_t)FIRST_PAUSE_US << tries);
    }
}
