/* Reading an app's roll-out, and moving it on. */
#include "plugins/fleet/fleet.h"

const char *const phase_names[PHASES] = {
    [PHASE_CANARY] = "canary",
    [PHASE_ROLLING] = "rolling",
    [PHASE_COMPLETE] = "complete",
    [PHASE_REJECTED] = "rejected",
};

char *rollout_key(const char *app)
{
    return format("releases/%s", app);
}

char *report_key(const char *app, const char *node)
{
    return format("reports/%s/%s", app, node);
}

enum phase phase_named(const char *name)
{
    for (enum phase phase = 0; phase < PHASES; phase++)
        if (same_string(name, phase_names[phase]))
            return phase;
    return PHASE_CANARY;
}

void rollout_parse(struct rollout *rollout, json_t *value, int64_t revision)
{
    json_incref(value);
    json_decref(rollout->value);
    rollout->value = value;
    rollout->revision = revision;
    rollout->phase = phase_named(string_member(value, "phase"));
    if (!announcement_peek(value, &rollout->announcement))
        rollout->announcement = (struct announcement){0};
}

void rollout_in_view(struct rollout *rollout, const struct keyspace_view *view, const char *app)
{
    AUTO_FREE char *key = rollout_key(app);
    rollout_parse(rollout, view_value(view, key), view_revision(view, key));
}

void rollout_in_mirror(struct rollout *rollout, const char *app)
{
    rollout_in_view(rollout, mirror_lock(), app);
    mirror_unlock();
}

bool rollout_fetch(struct rollout *rollout, const char *app, char **error)
{
    AUTO_FREE char *key = rollout_key(app);
    AUTO_VIEW struct keyspace_view view = {0};
    if (!view_read(&view, key, error))
        return false;
    rollout_in_view(rollout, &view, app);
    return true;
}

void rollout_free(struct rollout *rollout)
{
    json_decref(take_pointer(&rollout->value));
}

bool rollout_is_open(const struct rollout *rollout)
{
    return rollout->phase < PHASE_COMPLETE;
}

struct fleet_release rollout_goal(const struct rollout *rollout)
{
    const struct announcement *announcement = &rollout->announcement;
    return rollout->phase == PHASE_REJECTED ? announcement->earlier[0] : announcement->release;
}

bool rollout_advance(const char *app, const struct rollout *known, enum phase phase,
                     const char *node, const char *message, char **error)
{
    AUTO_FREE char *key = rollout_key(app);
    AUTO_ROLLOUT struct rollout now = {0};
    rollout_parse(&now, known->value, known->revision);
    while (same_string(now.announcement.signature, known->announcement.signature) &&
           rollout_is_open(&now) && now.phase < phase) {
        AUTO_BUFFER struct buffer value = new_object();
        add_text_member(&value, "signed", string_member(now.value, "signed"));
        add_text_member(&value, "signature", string_member(now.value, "signature"));
        add_text_member(&value, "phase", phase_names[phase]);
        add_text_member(&value, "node", node);
        add_text_member(&value, "message", message);
        struct etcd_transaction write = {.only_if = {{key, MODIFIED_AT, now.revision}}};
        if (!etcd_put(&write, key, finish_object(&value), 0, error))
            return false;
        if (write.succeeded)
            break;
        if (!rollout_fetch(&now, app, error))
            return false;
    }
    return true;
}
