/* The answer to `inspect`. Reading a large process's maps takes long, so that is done off the
 * loop, on a description that nothing else then touches. */
#include "supervisor/loop/work.h"
#include "supervisor/process/maps.h"
#include "supervisor/wiring/clients.h"

struct inspection {
    struct request *request;
    json_t *answer;
};

static json_t *copy_or_null(const json_t *object, const char *name)
{
    const json_t *member = json_object_get(object, name);
    return member ? json_deep_copy(member) : json_null();
}

static json_t *describe_domain(struct app_io *app, const struct domain *domain)
{
    const struct domain_io *io = domain->world;
    struct generation *generation = domain->generation;
    AUTO_JSON json_t *loaded = json_loads(generation_io(generation)->loaded, 0, NULL);
    AUTO_SITE struct site site;
    site_locate(&site, app, &generation->release, generation->place);
    json_t *described =
        json_pack("{sI si ss ss sI so so so so s{sIsI}}", "id", (json_int_t)domain->id, "pid",
                  tree_pid(io->tree), "name", app->name, "state", shown_state(domain), "generation",
                  (json_int_t)generation->number, "source", json_text(site.source), "snapshot",
                  json_text(site.root), "template",
                  io->template_pid ? json_integer(io->template_pid) : json_null(), "methods",
                  copy_or_null(loaded, "methods"), "handles", "issued",
                  (json_int_t)json_object_size(io->handles), "held",
                  (json_int_t)json_object_size(io->requests ? io->requests->handles : NULL));
    if (io->template_pid)
        json_object_set_new(described, "shared", copy_or_null(loaded, "shared"));
    return described;
}

static void add_maps(json_t *domain)
{
    AUTO_STRINGS struct strings shared = json_to_strings(json_object_get(domain, "shared"));
    json_object_del(domain, "shared");
    struct maps maps;
    if (!maps_read((pid_t)integer_member(domain, "pid"), &maps)) {
        json_object_update_new(domain, json_pack("{snsn}", "memory", "libraries"));
        return;
    }
    json_t *libraries = json_array();
    EACH_STRING (path, &maps.libraries)
        json_array_append_new(libraries, json_pack("{sosb}", "path", json_text(path), "shared",
                                                   strings_contain(&shared, path)));
    json_object_update_new(
        domain, json_pack("{s{sIsIsI}so}", "memory", "private", (json_int_t)maps.private_bytes,
                          "shared", (json_int_t)maps.shared_bytes, "proportional",
                          (json_int_t)maps.proportional_bytes, "libraries", libraries));
    strings_free(&maps.libraries);
}

static void read_maps(void *context)
{
    const struct inspection *inspection = context;
    const json_t *domains = json_object_get(inspection->answer, "domains");
    for (size_t i = 0; i < json_array_size(domains); i++)
        add_maps(json_array_get(domains, i));
}

static void answer(void *context)
{
    AUTO_FREE struct inspection *inspection = context;
    AUTO_FREE char *text = json_line(inspection->answer);
    request_answer(inspection->request, slice_of(text));
    json_decref(inspection->answer);
}

void method_inspect(struct ask *ask)
{
    static struct lane lane;
    json_t *domains = json_array();
    EACH_GENERATION (generation, ask->io->app)
        EACH (domain, &generation->domains)
            json_array_append_new(domains, describe_domain(ask->io, domain));
    const struct held *held = ask->io->held;
    struct inspection *inspection = NEW(struct inspection);
    inspection->request = ask->request;
    inspection->answer = json_pack(
        "{sssoso?}", "name", ask->io->name, "domains", domains, "held",
        held ? json_pack("{sIsi}", "domain", (json_int_t)held->domain, "pid", tree_pid(held->tree))
             : NULL);
    work_submit(&lane, read_maps, answer, inspection);
}
