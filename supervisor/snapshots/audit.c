/* A run directory, compared with its manifest. Content is read only where a size or a time gives
 * cause. */
#include "supervisor/snapshots/internal.h"
#include "supervisor/source/pattern.h"

enum {
    MOST_NAMED = 5
};

struct comparison {
    struct audit *audit;
    struct copy_task *task;
    bool owners_kept;
    const char *emptied;
};

static bool is_cache(const struct listing_entry *entry)
{
    return pattern_matches("__pycache__/", entry->path, S_ISDIR(entry->mode));
}

static bool is_code(const struct listing_entry *entry)
{
    return S_ISREG(entry->mode) &&
           (((entry->mode & 0111) && !entry->is_data) || is_library(path_name(entry->path)));
}

/* `found` is NULL if the entry is missing. */
static void note_change(struct comparison *comparison, struct listing_entry *entry,
                        const struct listing_entry *found)
{
    struct audit *audit = comparison->audit;
    entry->changed = true;
    if (is_cache(entry))
        return;
    strings_add(found ? &audit->altered : &audit->missing, entry->path);
    if (is_code(entry))
        replace_string(&audit->damaged_file, entry->path);
    else if (found && S_ISREG(entry->mode) && S_ISREG(found->mode) && !found->size)
        comparison->emptied = entry->path;
    else if (found)
        audit->has_data = true;
}

static bool compare_file(struct comparison *comparison, struct listing_entry *entry,
                         struct listing_entry *found)
{
    bool same = found->size == entry->size && !(entry->mode & ~found->mode & S_IXUSR);
    if (same && found->mtime != entry->mtime) {
        AUTO_CLOSE int fd = open_file(comparison->audit->fd, found->path);
        if (fd < 0)
            return fail_to(comparison->task, "read", found->path);
        if (!content_transfer(fd, -1, found, comparison->task))
            return false;
        same = found->hash == entry->hash;
    }
    if (!same)
        note_change(comparison, entry, found);
    /* No loss to anyone, but not what the next snapshot should get. */
    if (found->mode != entry->mode || (comparison->owners_kept && found->uid != entry->uid))
        entry->changed = true;
    return true;
}

static bool compare_entry(struct comparison *comparison, struct listing_entry *entry,
                          struct listing_entry *found)
{
    if (found)
        entry->inode = found->inode;
    if (!found || (found->mode ^ entry->mode) & S_IFMT ||
        (S_ISLNK(entry->mode) && !same_string(found->detail, entry->detail)))
        note_change(comparison, entry, found);
    else if (S_ISREG(entry->mode))
        return compare_file(comparison, entry, found);
    return true;
}

static bool compare(struct comparison *comparison, const struct listing *tree)
{
    struct audit *audit = comparison->audit;
    bool is_clone = audit->run_directory[ID_LENGTH] != '\0';
    AUTO_FREE bool *expected = allocate(tree->count, sizeof(bool));
    EACH_ENTRY (entry, &audit->manifest) {
        struct listing_entry *found = listing_find(tree, entry->path);
        if (is_clone && entry->role == ROLE_SCRATCH) {
            for (struct listing_entry *end = found ? listing_after(tree, found) : NULL;
                 found != end;)
                expected[found++ - tree->entries] = true;
            entry = listing_after(&audit->manifest, entry) - 1;
            continue;
        }
        if (found)
            expected[found - tree->entries] = true;
        if (!compare_entry(comparison, entry, found))
            return false;
    }
    EACH_ENTRY (found, tree)
        if (!expected[found - tree->entries] && !S_ISDIR(found->mode) && !is_cache(found))
            strings_add(&audit->added, found->path);
    audit->has_data |= audit->added.count > 0;
    /* A power cut empties files, but so does an app that is seen to write. */
    if (!audit->damaged_file && !audit->has_data)
        audit->damaged_file = copy_string(comparison->emptied);
    return true;
}

bool audit_tree(struct store_job *job, const char *run_directory, struct audit *audit)
{
    struct copy_task *task = &job->task;
    *audit = (struct audit){.run_directory = copy_string(run_directory), .lost = true, .fd = -1};
    if (!is_tree_name(run_directory))
        return true;
    AUTO_FREE char *path = storage_tree(job->storage, run_directory);
    audit->fd = open(path, DIRECTORY_FLAGS);
    if (audit->fd < 0)
        return errno == ENOENT || errno == ENOTDIR || fail_to(task, "read", path);
    AUTO_FREE char *manifest = storage_manifest(job->storage, run_directory);
    switch (manifest_read(manifest, &audit->manifest)) {
    case MANIFEST_READ:
        break;
    case MANIFEST_LOST:
        return true;
    case MANIFEST_NEWER:
        return FAIL_COPY(task, "%s is in the format of a newer molt", manifest);
    case MANIFEST_UNREADABLE:
        return fail_to(task, "read", manifest);
    }
    AUTO_LISTING struct listing tree = {0};
    struct comparison comparison = {audit, task, .owners_kept = geteuid() == 0};
    audit->lost = !scan_tree(audit->fd, (struct tree_scan){&tree, .task = task}) ||
                  !compare(&comparison, &tree);
    return !audit->lost ||
           FAIL_BECAUSE(&task->failure, task->failure.cause, "in %s: %s", path, task->failure.text);
}

void audit_free(struct audit *audit)
{
    if (audit->run_directory)
        close_at(&audit->fd);
    free(audit->run_directory);
    listing_free(&audit->manifest);
    strings_free(&audit->added);
    strings_free(&audit->altered);
    strings_free(&audit->missing);
    free(audit->damaged_file);
    *audit = (struct audit){0};
}

bool audit_differs(const struct audit *audit)
{
    return audit->added.count || audit->altered.count || audit->missing.count;
}

char *audit_damage(const struct audit *audit, bool in_use)
{
    if (audit->lost)
        return format("snapshot %s is %s", audit->run_directory,
                      audit->fd < 0 ? "missing" : "damaged: its manifest is lost");
    const char *path = audit->damaged_file;
    if (!path && !in_use && audit->altered.count + audit->missing.count)
        path = audit->altered.count ? audit->altered.items[0] : audit->missing.items[0];
    if (!path)
        return NULL;
    return format("snapshot %s is damaged: %s %s", audit->run_directory, path,
                  strings_contain(&audit->missing, path) ? "is missing" : "has changed");
}

static char *name_changes(const struct audit *audit)
{
    const struct strings *lists[] = {&audit->altered, &audit->added, &audit->missing};
    struct buffer names = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH_STRING (path, lists[i])
            if (count++ < MOST_NAMED)
                buffer_format(&names, "%s%s", count > 1 ? ", " : "", path);
    if (count > MOST_NAMED)
        buffer_format(&names, " and %zu more", count - MOST_NAMED);
    return buffer_take(&names);
}

bool audit_allows_leaving(struct store_job *job, const struct audit *current)
{
    if (current->lost || !audit_differs(current))
        return true;
    storage_mark_written(job->storage, current->run_directory);
    AUTO_FREE char *names = name_changes(current);
    AUTO_FREE char *tree = storage_tree(job->storage, current->run_directory);
    if (job->request.force || (current->damaged_file && !current->has_data)) {
        set_error(&job->warning, "%s is kept, as it differs from what was deployed: %s", tree,
                  names);
        return true;
    }
    return FAIL_COPY(&job->task,
                     "the app wrote to %s in %s, which this would leave behind; name such paths in "
                     "`persist` or `scratch`, and go on with `molt reload --force`",
                     names, tree);
}
