/* Whether a snapshot may run, and the clones that are made of one. */
#include "supervisor/snapshots/audit.h"
#include "supervisor/snapshots/jobs.h"
#include "supervisor/snapshots/layout.h"

static bool is_missing(const struct entry *entry)
{
    return !entry->inode;
}

/* Patches the spare into the audited snapshot's image. */
static bool clone_to_spare(struct shelf *shelf, struct audit *snapshot, struct effort *effort,
                           struct trouble *trouble)
{
    AUTO_STAGE struct stage stage = {.fd = -1};
    if (!stage_open(shelf, NULL, effort, &stage, trouble))
        return false;
    struct patch patch = {stage.fd, &snapshot->manifest, snapshot->fd, .effort = effort};
    return patch_tree(&patch, stage.present, trouble);
}

static bool make_clone(struct shelf *shelf, const struct store_request *request,
                       struct audit *snapshot, struct effort *effort, struct outcome *outcome)
{
    listing_drop(&snapshot->manifest, is_missing);
    layout_open_scratch(&snapshot->manifest, request->uid, request->gid);
    AUTO_FREE char *aside = NULL;
    if (clone_to_spare(shelf, snapshot, effort, &outcome->trouble) &&
        shelf_publish(shelf, outcome->name, &snapshot->manifest, &aside, &outcome->trouble))
        return true;
    shelf_drop_spare(shelf);
    return false;
}

/* The audit of a place, which may go on beside another. */
struct inquiry {
    const struct shelf *shelf;
    const char *place; /* NULL for none */
    struct effort *effort;
    struct audit audit;
    struct trouble trouble;
};

#define AUTO_INQUIRY __attribute__((cleanup(inquiry_free)))

static void inquiry_free(struct inquiry *inquiry)
{
    audit_free(&inquiry->audit);
    trouble_free(&inquiry->trouble);
}

static void inquire(void *context)
{
    struct inquiry *inquiry = context;
    if (inquiry->place)
        audit_place(inquiry->shelf, inquiry->place, inquiry->effort, &inquiry->audit,
                    &inquiry->trouble);
}

static bool succeeded(const struct inquiry *inquiry, struct trouble *trouble)
{
    return !inquiry->trouble.message || FAIL(&trouble->message, "%s", inquiry->trouble.message);
}

static bool may_leave(const struct store_request *request, struct inquiry *current,
                      const struct audit *next, struct outcome *outcome)
{
    struct trouble *trouble = &outcome->trouble;
    if (current->trouble.message)
        return request->force || succeeded(current, trouble);
    return audit_lets_go(current->shelf, &current->audit, request->force, &outcome->warning,
                         trouble) &&
           (request->force ||
            layout_keeps_data(&current->audit.manifest, &next->manifest, trouble));
}

/* A new clone of the same snapshot would lack what root wrote outside the scratch paths. */
static void stay_in_written_clone(const struct shelf *shelf, const char *current,
                                  struct effort *effort, struct outcome *outcome)
{
    AUTO_AUDIT struct audit audit = {0};
    AUTO_TROUBLE struct trouble ignored = {0};
    if (current[ID_LENGTH] && !same_string(current, outcome->name) &&
        audit_place(shelf, current, effort, &audit, &ignored) && audit.has_data && !audit.vital)
        replace_string(&outcome->name, current);
}

static enum store_verdict check(struct shelf *shelf, const struct store_request *request,
                                const char *snapshot, struct effort *effort,
                                struct outcome *outcome)
{
    bool in_use = same_string(snapshot_of(request->current).text, snapshot);
    if (in_use && request->current)
        stay_in_written_clone(shelf, request->current, effort, outcome);
    /* A generation that has a clone keeps it over a crash. */
    AUTO_INQUIRY struct inquiry next = {shelf, outcome->name, .effort = effort};
    inquire(&next);
    if (!succeeded(&next, &outcome->trouble))
        return STORE_FAILED;
    bool has_clone = !next.audit.lost;
    if (!has_clone)
        audit_free(&next.audit);
    next.place = has_clone ? NULL : snapshot;
    AUTO_INQUIRY struct inquiry current = {shelf, in_use ? NULL : request->current,
                                           .effort = effort};
    run_both(shelf->large && next.place && current.place, inquire, &next, inquire, &current);
    if (!succeeded(&next, &outcome->trouble))
        return STORE_FAILED;
    if ((outcome->trouble.message = audit_damage(&next.audit, in_use)))
        return STORE_DAMAGED;
    if (current.place && !may_leave(request, &current, &next.audit, outcome))
        return STORE_FAILED;
    if (!layout_has_scratch(&next.audit.manifest))
        replace_string(&outcome->name, snapshot);
    else if (!has_clone && !make_clone(shelf, request, &next.audit, effort, outcome))
        return STORE_FAILED;
    return STORE_DONE;
}

void check_snapshot(struct shelf *shelf, const struct store_request *request, const char *snapshot,
                    unsigned generation, struct effort *effort, struct outcome *outcome)
{
    outcome->name = format("%s-%u", snapshot, generation);
    outcome->verdict = check(shelf, request, snapshot, effort, outcome);
}

void prepare_spare(struct shelf *shelf, struct effort *effort)
{
    AUTO_AUDIT struct audit latest = {0};
    AUTO_TROUBLE struct trouble trouble = {0};
    if (same_string(shelf->spare.text, shelf->latest.text) ||
        !audit_place(shelf, shelf->latest.text, effort, &latest, &trouble) || latest.lost)
        return;
    bool intact = true;
    EACH_ENTRY (entry, &latest.manifest)
        intact &= !entry->changed;
    listing_drop(&latest.manifest, is_missing);
    bool cloned = clone_to_spare(shelf, &latest, effort, &trouble);
    if (cloned && intact)
        shelf->spare = shelf->latest;
    if (!cloned && !effort->cancelled)
        shelf_drop_spare(shelf);
}
