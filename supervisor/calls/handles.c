#include "supervisor/calls/handles.h"

#include "ipc/domain.h"
#include "supervisor/calls/orders.h"

enum {
    MOST_HANDLES = 4096, /* of one home */
};

static const char quoted_prefix[] = "\"" HANDLE_PREFIX;

/* The text of a handle, without its quotes. */
struct handle {
    char text[HANDLE_SIZE];
    uint64_t home;
};

/* Whether `text` starts with a handle, in quotes. */
static bool read_handle(struct slice text, struct handle *handle)
{
    char start[HANDLE_SIZE] = "", *end;
    if (text.length < sizeof quoted_prefix ||
        memcmp(text.bytes, quoted_prefix, strlen(quoted_prefix)) != 0)
        return false;
    memcpy(start, text.bytes, text.length < sizeof start ? text.length : sizeof start - 1);
    handle->home = strtoull(start + strlen(quoted_prefix), &end, 10);
    if (*end++ != ':' || strspn(end, "0123456789abcdef") != HANDLE_SECRET_DIGITS ||
        end[HANDLE_SECRET_DIGITS] != '"')
        return false;
    end[HANDLE_SECRET_DIGITS] = '\0';
    memcpy(handle->text, start + 1, sizeof start - 1);
    return true;
}

static struct domain *find_home(uint64_t id)
{
    EACH_APP (app) {
        struct domain *home = find_domain(app, id);
        if (home && home->world)
            return home->world->orders ? home : NULL;
    }
    return NULL;
}

static struct domain *home_of(const char *handle)
{
    return find_home(strtoull(handle + strlen(HANDLE_PREFIX), NULL, 10));
}

static void tell_released(struct domain *home, const char *handle)
{
    AUTO_BUFFER struct buffer params = new_object();
    add_text_member(&params, "handle", handle);
    add_request(peer_output(home->world->orders->peer), 0, "release",
                slice_of(finish_object(&params)));
}

static void count_holders(struct domain *home, const char *handle, int change)
{
    json_t *holders = home ? json_object_get(home->world->handles, handle) : NULL;
    if (!holders)
        return;
    json_integer_set(holders, json_integer_value(holders) + change);
    if (json_integer_value(holders) > 0)
        return;
    tell_released(home, handle);
    json_object_del(home->world->handles, handle);
    mark_changed(app_of(home));
}

static bool may_use(const struct client *client, const struct handle *handle)
{
    return json_object_get(client->handles, handle->text) ||
           (client->domain && json_object_get(client->domain->world->handles, handle->text));
}

static void grant(struct client *client, const struct handle *handle)
{
    struct domain *home = client && !may_use(client, handle) ? find_home(handle->home) : NULL;
    if (!home)
        return;
    if (!client->handles)
        client->handles = json_object();
    json_object_set_new(client->handles, handle->text, json_true());
    count_holders(home, handle->text, 1);
    client_changed(client);
}

void handles_pass(const struct client *from, struct client *to, struct slice value)
{
    if (!from || !to || !value.bytes ||
        !(json_object_size(from->handles) ||
          (from->domain && json_object_size(from->domain->world->handles))))
        return;
    const char *end = value.bytes + value.length;
    for (const char *at = value.bytes;
         (at = memmem(at, (size_t)(end - at), quoted_prefix, strlen(quoted_prefix))); at++) {
        struct handle handle;
        if (read_handle((struct slice){at, (size_t)(end - at)}, &handle) && may_use(from, &handle))
            grant(to, &handle);
    }
}

bool handles_answer(struct domain *from, struct client *to, struct slice result, char **error)
{
    struct handle handle;
    if (!read_handle(result, &handle) || handle.home != from->id ||
        json_object_get(from->world->handles, handle.text)) {
        handles_pass(from->world->requests, to, result);
        return true;
    }
    if (json_object_size(from->world->handles) >= MOST_HANDLES) {
        tell_released(from, handle.text);
        return FAIL(error, "too many live handles: the limit is %d for a domain", MOST_HANDLES);
    }
    if (!from->world->handles)
        from->world->handles = json_object();
    json_object_set_new(from->world->handles, handle.text, json_integer(0));
    mark_changed(app_of(from));
    grant(to, &handle);
    count_holders(from, handle.text, 0);
    return true;
}

struct domain *handle_home(const struct client *client, struct slice value, struct request *request)
{
    struct handle handle;
    if (!read_handle(value, &handle)) {
        request_fail(request, RPC_INVALID_PARAMS, "\"handle\" must be a handle");
        return NULL;
    }
    struct domain *home = find_home(handle.home);
    if (!home)
        request_fail(request, RPC_NOT_RUNNING, "that handle's domain, %ju, has unloaded",
                     (uintmax_t)handle.home);
    else if (!may_use(client, &handle))
        request_fail(request, RPC_DENIED,
                     "permission denied: that handle was not given to you, or was dropped");
    else
        return home;
    return NULL;
}

void handle_drop(struct client *client, struct slice value, struct request *request)
{
    struct handle handle;
    if (!read_handle(value, &handle)) {
        request_fail(request, RPC_INVALID_PARAMS, "\"handle\" must be a handle");
        return;
    }
    /* A result that passes it on was sent first, but on the other socket. */
    if (client->domain)
        peer_drain(client->domain->world->orders->peer);
    client_changed(client);
    if (json_object_del(client->handles, handle.text) == 0)
        count_holders(find_home(handle.home), handle.text, -1);
    request_answer(request, slice_of(NULL));
}

static void count_holder(const struct client *client, int change)
{
    const char *handle;
    json_t *unused;
    json_object_foreach (client->handles, handle, unused)
        count_holders(home_of(handle), handle, change);
}

void handles_drop_all(struct client *client)
{
    count_holder(client, -1);
    json_decref(take_pointer(&client->handles));
}

void handles_end(struct domain *home)
{
    AUTO_JSON json_t *issued = take_pointer(&home->world->handles);
    const char *handle;
    json_t *unused;
    if (!json_object_size(issued))
        return;
    EACH (client, &clients)
        if (json_object_size(client->handles))
            json_object_foreach (issued, handle, unused)
                json_object_del(client->handles, handle);
}

/* A supervisor that was killed took most control connections with it, and saved no counts. */
void handles_recount(void)
{
    const char *handle;
    json_t *holders;
    void *next;
    EACH (client, &clients)
        if (client->domain)
            json_object_foreach (client->domain->world->handles, handle, holders)
                json_integer_set(holders, 0);
    EACH (client, &clients)
        count_holder(client, 1);
    EACH (client, &clients)
        if (client->domain)
            json_object_foreach_safe (client->domain->world->handles, next, handle, holders)
                count_holders(client->domain, handle, 0);
}
