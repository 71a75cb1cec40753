/* Whether a snapshot may run, and the clones that are made of one. */
#include "supervisor/snapshots/internal.h"

/* Patches the spare into the audited snapshot's image. */
static bool clone_to_spare(struct store_job *job, struct audit *snapshot)
{
    return storage_patch_spare(job, NULL,
                               (struct patch){&snapshot->manifest, .base = snapshot->fd});
}

static bool make_clone(struct store_job *job, struct audit *snapshot)
{
    listing_drop_missing(&snapshot->manifest);
    scratch_make_writable(&snapshot->manifest, job->request.uid, job->request.gid);
    AUTO_FREE char *aside = NULL;
    if (clone_to_spare(job, snapshot) &&
        storage_publish(job->storage, job->name, &snapshot->manifest, &aside, &job->task))
        return true;
    storage_drop_spare(job->storage);
    return false;
}

/* With `force`, a current run directory that cannot be audited is no obstacle. */
static bool may_leave(struct store_job *job, const struct audit *next)
{
    bool force = job->request.force;
    AUTO_AUDIT struct audit current = {0};
    if (!audit_tree(job, job->request.current, &current))
        return force;
    return audit_allows_leaving(job, &current) &&
           (force || persist_keeps_data(&current.manifest, &next->manifest, &job->task));
}

/* A new clone of the same snapshot would lack what root wrote outside the scratch paths. */
static void stay_in_written_clone(struct store_job *job, const char *current)
{
    AUTO_AUDIT struct audit audit = {0};
    if (current[ID_LENGTH] && !same_string(current, job->name) &&
        audit_tree(job, current, &audit) && audit.has_data && !audit.damaged_file)
        replace_string(&job->name, current);
}

enum store_verdict check_snapshot(struct store_job *job)
{
    const char *snapshot = job->snapshot, *current = job->request.current;
    job->name = format("%s-%u", snapshot, job->generation);
    bool in_use = same_string(snapshot_of(current).text, snapshot);
    if (in_use && current)
        stay_in_written_clone(job, current);
    /* A generation that has a clone keeps it over a crash. */
    AUTO_AUDIT struct audit next = {0};
    if (!audit_tree(job, job->name, &next))
        return STORE_FAILED;
    bool has_clone = !next.lost;
    if (!has_clone) {
        audit_free(&next);
        if (!audit_tree(job, snapshot, &next))
            return STORE_FAILED;
    }
    AUTO_FREE char *damage = audit_damage(&next, in_use);
    if (damage) {
        failure_set(&job->task.failure, 0, "%s", damage);
        return STORE_DAMAGED;
    }
    if (current && !in_use && !may_leave(job, &next))
        return STORE_FAILED;
    if (!has_scratch(&next.manifest))
        replace_string(&job->name, snapshot);
    else if (!has_clone && !make_clone(job, &next))
        return STORE_FAILED;
    return STORE_DONE;
}

enum store_verdict prepare_spare(struct store_job *job)
{
    struct storage *storage = job->storage;
    AUTO_AUDIT struct audit latest = {0};
    if (same_string(storage->spare.text, storage->latest.text) ||
        !audit_tree(job, storage->latest.text, &latest) || latest.lost)
        return STORE_DONE;
    bool intact = true;
    EACH_ENTRY (entry, &latest.manifest)
        intact &= !entry->changed;
    listing_drop_missing(&latest.manifest);
    bool cloned = clone_to_spare(job, &latest);
    if (cloned && intact)
        storage->spare = storage->latest;
    if (!cloned && !job->task.progress.cancelled)
        storage_drop_spare(storage);
    return cloned ? STORE_DONE : STORE_FAILED;
}
