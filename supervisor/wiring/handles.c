/* Objects by reference: who holds which handle.
 *
 * A handle begins when its home answers a call with it, and is passed on by appearing in a call or
 * a result. Only a holder can call it or pass it on, so knowing one's text is not enough. */
#include <string.h>

#include "ipc/domain.h"
#include "supervisor/wiring/clients.h"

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

static struct domain_io *find_home(uint64_t id)
{
    EACH_APP (io) {
        const struct domain *domain = find_domain(io->app, id);
        struct domain_io *home = domain ? domain->world : NULL;
        if (home)
            return home->orders ? home : NULL;
    }
    return NULL;
}

static struct domain_io *home_of(const char *handle)
{
    return find_home(strtoull(handle + strlen(HANDLE_PREFIX), NULL, 10));
}

static void tell_released(struct domain_io *home, const char *handle)
{
    AUTO_FREE char *params = format("{\"handle\":\"%s\"}", handle);
    add_request(peer_output(home->orders), 0, "release", slice_of(params));
}

static void count_holders(struct domain_io *home, const char *handle, int change)
{
    json_t *holders = home ? json_object_get(home->handles, handle) : NULL;
    if (!holders)
        return;
    json_integer_set(holders, json_integer_value(holders) + change);
    if (json_integer_value(holders) > 0)
        return;
    tell_released(home, handle);
    json_object_del(home->handles, handle);
    mark_changed(app_of(home));
}

static bool may_use(const struct client *client, const struct handle *handle)
{
    return json_object_get(client->handles, handle->text) ||
           (client->domain && json_object_get(client->domain->handles, handle->text));
}

static void grant(struct client *client, const struct handle *handle)
{
    struct domain_io *home = client && !may_use(client, handle) ? find_home(handle->home) : NULL;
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
          (from->domain && json_object_size(from->domain->handles))))
        return;
    const char *end = value.bytes + value.length;
    for (const char *at = value.bytes;
         (at = memmem(at, (size_t)(end - at), quoted_prefix, strlen(quoted_prefix))); at++) {
        struct handle handle;
        if (read_handle((struct slice){at, (size_t)(end - at)}, &handle) && may_use(from, &handle))
            grant(to, &handle);
    }
}

bool handles_answer(struct domain_io *from, struct client *to, struct slice result, char **error)
{
    struct handle handle;
    if (!read_handle(result, &handle) || handle.home != from->domain->id ||
        json_object_get(from->handles, handle.text)) {
        handles_pass(from->requests, to, result);
        return true;
    }
    if (json_object_size(from->handles) >= MOST_HANDLES) {
        tell_released(from, handle.text);
        return FAIL(error, "too many live handles: the limit is %d for a domain", MOST_HANDLES);
    }
    if (!from->handles)
        from->handles = json_object();
    json_object_set_new(from->handles, handle.text, json_integer(0));
    mark_changed(app_of(from));
    grant(to, &handle);
    count_holders(from, handle.text, 0);
    return true;
}

struct domain_io *handle_home(const struct ask *ask, struct slice value)
{
    struct handle handle;
    if (!read_handle(value, &handle)) {
        request_fail(ask->request, RPC_INVALID_PARAMS, "\"handle\" must be a handle");
        return NULL;
    }
    struct domain_io *home = find_home(handle.home);
    if (!home)
        request_fail(ask->request, RPC_NOT_RUNNING, "that handle's domain, %ju, has unloaded",
                     (uintmax_t)handle.home);
    else if (!may_use(ask->client, &handle))
        request_fail(ask->request, RPC_DENIED,
                     "permission denied: that handle was not given to you, or was dropped");
    else
        return home;
    return NULL;
}

void method_drop_handle(struct ask *ask)
{
    struct client *client = ask->client;
    struct handle handle;
    if (!ask->params.bytes || !read_handle(value_member(ask->params, "handle"), &handle)) {
        request_fail(ask->request, RPC_INVALID_PARAMS, "\"handle\" must be a handle");
        return;
    }
    /* A result that passes it on was sent first, but on the other socket. */
    if (client->domain)
        peer_drain(client->domain->orders);
    client_changed(client);
    if (json_object_del(client->handles, handle.text) == 0)
        count_holders(find_home(handle.home), handle.text, -1);
    request_answer(ask->request, slice_of(NULL));
}

static void count_holder(const struct client *client, int change)
{
    const char *handle;
    json_t *unused;
    json_object_foreach (client->handles, handle, unused)
        count_holders(home_of(handle), handle, change);
}

void handles_let_go(struct client *client)
{
    count_holder(client, -1);
    json_decref(take_pointer(&client->handles));
}

void handles_end(struct domain_io *home)
{
    AUTO_JSON json_t *issued = take_pointer(&home->handles);
    const char *handle;
    json_t *unused;
    for (struct client *client = NULL; json_object_size(issued) && (client = next_client(client));)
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
    for (struct client *client = NULL; (client = next_client(client));)
        if (client->domain)
            json_object_foreach (client->domain->handles, handle, holders)
                json_integer_set(holders, 0);
    for (struct client *client = NULL; (client = next_client(client));)
        count_holder(client, 1);
    for (struct client *client = NULL; (client = next_client(client));)
        if (client->domain)
            json_object_foreach_safe (client->domain->handles, next, handle, holders)
                count_holders(client->domain, handle, 0);
}
