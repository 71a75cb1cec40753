/* Objects that this domain has given out by reference. The supervisor knows who holds each. */
#include <inttypes.h>
#include <search.h>
#include <sys/random.h>

#include "runner/runner.h"

struct issued_handle {
    char handle[HANDLE_SIZE]; /* as JSON; first, so that a bare string serves as a key */
    struct call_target object;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *entries; /* a tsearch tree */

static int compare_handles(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* With `removing`, the entry is the caller's. */
static struct issued_handle *find_entry(struct slice handle, bool removing)
{
    AUTO_FREE char *key = copy_bytes(handle.bytes, handle.length);
    pthread_mutex_lock(&lock);
    struct issued_handle **node = tfind(key, &entries, compare_handles);
    struct issued_handle *entry = node ? *node : NULL;
    if (entry && removing)
        tdelete(key, &entries, compare_handles);
    pthread_mutex_unlock(&lock);
    return entry;
}

const struct call_target *handle_find(struct slice handle)
{
    const struct issued_handle *entry = find_entry(handle, false);
    return entry ? &entry->object : NULL;
}

static void release_entry(void *node)
{
    AUTO_FREE struct issued_handle *entry = node;
    if (entry && entry->object.release)
        entry->object.release(entry->object.value);
}

void handle_release(struct slice handle)
{
    release_entry(find_entry(handle, true));
}

static void keep_entry(struct issued_handle *entry)
{
    pthread_mutex_lock(&lock);
    if (!tsearch(entry, &entries, compare_handles))
        abort();
    pthread_mutex_unlock(&lock);
}

static const struct module *leaving; /* tdestroy passes no context */

static void release_or_keep(void *node)
{
    struct issued_handle *entry = node;
    if (entry->object.owner == leaving)
        release_entry(entry);
    else
        keep_entry(entry);
}

void handles_release_all(const struct module *owner)
{
    leaving = owner;
    pthread_mutex_lock(&lock);
    void *all = take_pointer(&entries);
    pthread_mutex_unlock(&lock);
    tdestroy(all, release_or_keep);
}

int molt_reply_handle(molt_call *call, void *object, const molt_method *methods,
                      void (*release)(void *object))
{
    uint64_t secret[2];
    if (TEMP_FAILURE_RETRY(getrandom(secret, sizeof secret, 0)) != sizeof secret) {
        molt_fail(call, "the system gives no random numbers for a handle");
        return MOLT_FAILED;
    }
    char handle[HANDLE_SIZE];
    snprintf(handle, sizeof handle, "\"" HANDLE_PREFIX "%" PRIu64 ":%016" PRIx64 "%016" PRIx64 "\"",
             this_domain.id, secret[0], secret[1]);
    struct issued_handle *entry = NEW(struct issued_handle);
    memcpy(entry->handle, handle, sizeof handle);
    entry->object = (struct call_target){object, methods, release, call_target_of(call).owner};
    keep_entry(entry);

    int code = molt_reply(call, handle);
    if (code)
        free(find_entry(slice_of(handle), true));
    return code;
}
