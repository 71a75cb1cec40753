/* What the next supervisor needs to know of an app's sockets. */
#include "supervisor/traffic/slots.h"

void ports_save(struct buffer *out, const char *name, const struct ports *ports)
{
    open_object(out, name);
    open_array(out, "pools");
    EACH (pool, &ports->pools)
        pool_save(out, pool);
    close_array(out);
    open_array(out, "slots");
    for (int slot = 0; slot < SLOTS; slot++) {
        open_object(out, NULL);
        add_number_member(out, "loans", ports->slots[slot].loans);
        add_flag_member(out, "used", ports->slots[slot].had_clients);
        close_object(out);
    }
    close_array(out);
    add_number_member(out, "front", ports->front);
    add_number_member(out, "owner", ports->owner);
    add_flag_member(out, "paused", ports->paused);
    add_flag_member(out, "wants_client", ports->wants_client);
    close_object(out);
}

static void resume_slots(struct ports *ports, const json_t *saved)
{
    for (int slot = 0; slot < SLOTS; slot++) {
        const json_t *record = json_array_get(saved, (size_t)slot);
        ports->slots[slot].loans = (unsigned)integer_member(record, "loans");
        ports->slots[slot].had_clients = flag_member(record, "used");
    }
}

/* A set of connections is too large to save, so those that drain wait for every connection that is
 * open now. */
static void note_connections_again(struct ports *ports)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (slot == ports->front ? ports->paused : ports->slots[slot].had_clients)
            ports_list_connections(ports, slot, false, &ports->slots[slot].connections);
}

struct ports *ports_resume(const json_t *saved, const struct ports_callbacks *callbacks,
                           struct app *app)
{
    struct ports *ports = ports_new(callbacks, app);
    if (!json_is_object(saved))
        return ports;
    ports->front = (int)integer_member(saved, "front");
    ports->owner = (uid_t)integer_member(saved, "owner");
    ports->paused = flag_member(saved, "paused");
    resume_slots(ports, json_object_get(saved, "slots"));
    size_t index;
    const json_t *record;
    json_array_foreach (json_object_get(saved, "pools"), index, record)
        pool_resume(&ports->pools, ports->owner_event, record);
    EACH (pool, &ports->pools) {
        pool->target = ports_target(ports, pool);
        pool->damaged = true; /* the kernel may steer by a later decision than was saved */
        pool_mend(pool);
    }
    note_connections_again(ports);
    ports_settle(ports);
    if (flag_member(saved, "wants_client"))
        ports_listen_for_client(ports);
    return ports;
}
