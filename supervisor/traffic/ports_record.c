/* What the next supervisor needs to know of an app's sockets. */
#include "supervisor/traffic/slots.h"

json_t *ports_save(const struct ports *ports)
{
    json_t *pools = json_array(), *slots = json_array();
    EACH (pool, &ports->pools)
        json_array_append_new(pools, pool_save(pool));
    for (const struct slot *slot = ports->slots; slot < ports->slots + SLOTS; slot++)
        json_array_append_new(
            slots, json_pack("{si sb}", "loans", (int)slot->loans, "used", slot->had_clients));
    return json_pack("{so so si sI sb sb}", "pools", pools, "slots", slots, "front", ports->front,
                     "owner", (json_int_t)ports->owner, "paused", ports->paused, "wants_client",
                     ports->wants_client);
}

static void resume_slots(struct ports *ports, const json_t *saved)
{
    for (int slot = 0; slot < SLOTS; slot++) {
        const json_t *record = json_array_get(saved, (size_t)slot);
        ports->slots[slot].loans = (unsigned)integer_member(record, "loans");
        ports->slots[slot].had_clients = flag_member(record, "used");
    }
}

/* A census is too large to save, so those that drain wait for every connection that is open now. */
static void retake_censuses(struct ports *ports)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (slot == ports->front ? ports->paused : ports->slots[slot].had_clients)
            ports_count_connections(ports, slot, false, &ports->slots[slot].census);
}

struct ports *ports_resume(const json_t *saved, const struct ports_callbacks *callbacks,
                           void *context)
{
    struct ports *ports = ports_new(callbacks, context);
    if (!json_is_object(saved))
        return ports;
    ports->front = (int)integer_member(saved, "front");
    ports->owner = (uid_t)integer_member(saved, "owner");
    ports->paused = flag_member(saved, "paused");
    resume_slots(ports, json_object_get(saved, "slots"));
    size_t index;
    const json_t *record;
    json_array_foreach (json_object_get(saved, "pools"), index, record)
        pool_resume(&ports->pools, ports->alarm, record);
    EACH (pool, &ports->pools) {
        pool->target = ports_target(ports, pool);
        pool->damaged = true; /* the kernel may steer by a later decision than was saved */
        pool_mend(pool);
    }
    retake_censuses(ports);
    ports_settle(ports);
    if (flag_member(saved, "wants_client"))
        ports_listen_for_client(ports);
    return ports;
}
