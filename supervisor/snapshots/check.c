/* Whether a snapshot may run, and the clones that are made of one. */
#include "supervisor/snapshots/audit.h"
#include "supervisor/snapshots/jobs.h"
#include "supervisor/snapshots/writable.h"

static bool is_missing(const struct listing_entry *entry)
{
    return !entry->inode;
}

/* Patches the spare into the audited snapshot's image. */
static bool clone_to_spare(struct storage *storage, struct audit *snapshot,
                           struct copy_progress *progress, struct copy_error *error)
{
    AUTO_SPARE_TREE struct spare_tree spare_tree = {.fd = -1};
    if (!spare_tree_open(storage, NULL, progress, &spare_tree, error))
        return false;
    struct patch patch = {spare_tree.fd, &snapshot->manifest, snapshot->fd, .progress = progress};
    return patch_tree(&patch, spare_tree.present, error);
}

static bool make_clone(struct storage *storage, const struct store_request *request,
                       struct audit *snapshot, struct copy_progress *progress,
                       struct job_result *result)
{
    listing_drop(&snapshot->manifest, is_missing);
    scratch_make_writable(&snapshot->manifest, request->uid, request->gid);
    AUTO_FREE char *aside = NULL;
    if (clone_to_spare(storage, snapshot, progress, &result->error) &&
        storage_publish(storage, result->name, &snapshot->manifest, &aside, &result->error))
        return true;
    storage_drop_spare(storage);
    return false;
}

/* With `force`, a current place that cannot be audited is no obstacle. */
static bool may_leave(const struct storage *storage, const struct store_request *request,
                      const struct audit *next, struct copy_progress *progress,
                      struct job_result *result)
{
    struct copy_error *error = &result->error;
    AUTO_AUDIT struct audit current = {0};
    if (!audit_place(storage, request->current, progress, &current, error))
        return request->force;
    return audit_allows_leaving(storage, &current, request->force, &result->warning, error) &&
           (request->force || persist_keeps_data(&current.manifest, &next->manifest, error));
}

/* A new clone of the same snapshot would lack what root wrote outside the scratch paths. */
static void stay_in_written_clone(const struct storage *storage, const char *current,
                                  struct copy_progress *progress, struct job_result *result)
{
    AUTO_AUDIT struct audit audit = {0};
    AUTO_COPY_ERROR struct copy_error ignored = {0};
    if (current[ID_LENGTH] && !same_string(current, result->name) &&
        audit_place(storage, current, progress, &audit, &ignored) && audit.has_data &&
        !audit.damaged_file)
        replace_string(&result->name, current);
}

static enum store_verdict check(struct storage *storage, const struct store_request *request,
                                const char *snapshot, struct copy_progress *progress,
                                struct job_result *result)
{
    bool in_use = same_string(snapshot_of(request->current).text, snapshot);
    if (in_use && request->current)
        stay_in_written_clone(storage, request->current, progress, result);
    /* A generation that has a clone keeps it over a crash. */
    AUTO_AUDIT struct audit next = {0};
    if (!audit_place(storage, result->name, progress, &next, &result->error))
        return STORE_FAILED;
    bool has_clone = !next.lost;
    if (!has_clone) {
        audit_free(&next);
        if (!audit_place(storage, snapshot, progress, &next, &result->error))
            return STORE_FAILED;
    }
    if ((result->error.failure.text = audit_damage(&next, in_use)))
        return STORE_DAMAGED;
    if (request->current && !in_use && !may_leave(storage, request, &next, progress, result))
        return STORE_FAILED;
    if (!has_scratch(&next.manifest))
        replace_string(&result->name, snapshot);
    else if (!has_clone && !make_clone(storage, request, &next, progress, result))
        return STORE_FAILED;
    return STORE_DONE;
}

void check_snapshot(struct storage *storage, const struct store_request *request,
                    const char *snapshot, unsigned generation, struct copy_progress *progress,
                    struct job_result *result)
{
    result->name = format("%s-%u", snapshot, generation);
    result->verdict = check(storage, request, snapshot, progress, result);
}

void prepare_spare(struct storage *storage, struct copy_progress *progress)
{
    AUTO_AUDIT struct audit latest = {0};
    AUTO_COPY_ERROR struct copy_error error = {0};
    if (same_string(storage->spare.text, storage->latest.text) ||
        !audit_place(storage, storage->latest.text, progress, &latest, &error) || latest.lost)
        return;
    bool intact = true;
    EACH_ENTRY (entry, &latest.manifest)
        intact &= !entry->changed;
    listing_drop(&latest.manifest, is_missing);
    bool cloned = clone_to_spare(storage, &latest, progress, &error);
    if (cloned && intact)
        storage->spare = storage->latest;
    if (!cloned && !progress->cancelled)
        storage_drop_spare(storage);
}
