/* What a generation has in the world besides its domains. */
#include "base/fields.h"
#include "supervisor/apps/data.h"
#include "supervisor/core/record.h"
#include "supervisor/launch/templates.h"
#include "supervisor/state/draft.h"
#include "supervisor/traffic/ports.h"
#include "supervisor/world/exports.h"
#include "supervisor/world/internal.h"

static const struct saved_field fields[] = {
    FIELD("version", generation_world, version),
    FIELD("loaded", generation_world, loaded),
    FIELD("shipped_data", generation_world, shipped_data),
    {0},
};

void world_promote(struct generation *generation)
{
    publish_data(generation);
    if (generation->app->world->ports)
        ports_switch(generation->app->world->ports, generation->slot);
    link_current(generation);
    if (generation->release.settings->recycle.memory)
        begin_measuring_memory();
}

void world_free_generation(struct generation *generation)
{
    struct app *app = generation->app;
    ports_give_back(app->world->ports, generation->slot);
    if (!generation->served && app->live && !app->candidate)
        return_data_directory(app->live);
    AUTO_FREE struct generation_world *world = generation_world(generation);
    lookup_end(&world->lookup);
    draft_close(world->draft);
    sharing_free(world->sharing);
    free(world->loaded);
    free(world->shipped_data);
    free(world->version);
}

void world_save_generation(struct buffer *out, const struct generation *generation)
{
    const struct generation_world *world = generation->world;
    if (world)
        fields_save(out, fields, world);
    if (world && world->draft)
        add_number_member(out, "draft", draft_fd(world->draft));
}

void world_resume_generation(struct generation *generation, const json_t *saved)
{
    fields_load(saved, fields, generation_world(generation));
    if (json_object_get(saved, "draft"))
        resume_draft(generation, (int)integer_member(saved, "draft"));
}

struct app *world_find_app(const char *name)
{
    return find_app(name);
}
