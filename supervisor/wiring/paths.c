/* The answer to `paths`: what a program needs to know to deploy an app, or to copy a snapshot. */
#include "supervisor/snapshots/store.h"
#include "supervisor/source/selection.h"
#include "supervisor/wiring/clients.h"

static json_t *left_out_of(const struct settings *settings)
{
    if (!settings->source)
        return json_array();
    AUTO_FREE char *root = realpath(settings->source, NULL);
    struct selection selection;
    selection_init(&selection, settings, root ? root : settings->source);
    json_t *paths = json_from_strings(&selection.left_out);
    selection_free(&selection);
    return paths;
}

void method_paths(struct ask *ask)
{
    const struct settings *settings = ask->io->app->settings;
    AUTO_FREE char *snapshots =
        settings->source && settings->shadow_copy ? store_path(store_of(ask->io), "") : NULL;
    AUTO_JSON json_t *answer =
        json_pack("{sosbsoso}", "source", json_text(settings->source), "lone", settings->lone,
                  "snapshots", json_text(snapshots), "left_out", left_out_of(settings));
    AUTO_FREE char *text = json_line(answer);
    request_answer(ask->request, slice_of(text));
}
