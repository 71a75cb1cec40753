/* `inspect` and `paths`. Reading a large process's maps, or resolving a path on a network mount,
 * takes long, so each answer is finished off the loop. */
#include "supervisor/api/methods.h"
#include "supervisor/launch/site.h"
#include "supervisor/process/maps.h"
#include "supervisor/process/tree.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/source/selection.h"
#include "supervisor/world/control.h"

/* Text that is finished on a worker. Nothing else touches it meanwhile. */
struct slow_answer {
    struct request *request;
    struct buffer text;
    struct settings *settings; /* for `paths` */
    struct inspected_domain {
        pid_t pid;
        struct buffer text; /* an object, still open */
        struct strings shared;
    } * domains;
    size_t domain_count;
};

static void send_answer(void *context)
{
    AUTO_FREE struct slow_answer *answer = context;
    request_answer(answer->request, slice_of(finish_object(&answer->text)));
    buffer_free(&answer->text);
    settings_drop(answer->settings);
    free(answer->domains);
}

static struct slow_answer *begin_answer(struct request *request)
{
    struct slow_answer *answer = NEW(struct slow_answer);
    answer->request = request;
    open_object(&answer->text, NULL);
    return answer;
}

static struct inspected_domain describe_domain(const struct domain *domain)
{
    const struct domain_world *world = domain->world;
    struct generation *generation = domain->generation;
    AUTO_JSON json_t *loaded = json_loads(generation_world(generation)->loaded, 0, NULL);
    const json_t *methods = json_object_get(loaded, "methods");
    AUTO_SITE struct site site;
    site_locate(&site, generation->app, settings_of(domain), generation->run_directory);
    struct inspected_domain described = {.pid = tree_pid(world->tree)};
    struct buffer *out = &described.text;
    open_object(out, NULL);
    add_id_member(out, "id", domain->id);
    add_number_member(out, "pid", described.pid);
    add_text_member(out, "name", site.settings->name);
    add_text_member(out, "state", shown_state(domain));
    add_number_member(out, "generation", generation->number);
    add_text_member(out, "source", site.source);
    add_text_member(out, "snapshot", site.root);
    add_id_member(out, "template", (uint64_t)world->template_pid);
    add_json_member(out, "methods", methods ? methods : json_null());
    open_object(out, "handles");
    add_number_member(out, "issued", (int64_t)json_object_size(world->handles));
    add_number_member(out, "held",
                      (int64_t)json_object_size(world->requests ? world->requests->handles : NULL));
    close_object(out);
    if (world->template_pid)
        described.shared = json_to_strings(json_object_get(loaded, "shared"));
    return described;
}

static void add_maps(struct inspected_domain *domain)
{
    struct buffer *out = &domain->text;
    struct maps maps;
    if (!maps_read(domain->pid, &maps)) {
        add_text_member(out, "memory", NULL);
        add_text_member(out, "libraries", NULL);
        return;
    }
    open_object(out, "memory");
    add_number_member(out, "private", (int64_t)maps.private_bytes);
    add_number_member(out, "shared", (int64_t)maps.shared_bytes);
    add_number_member(out, "proportional", (int64_t)maps.proportional_bytes);
    close_object(out);
    open_array(out, "libraries");
    EACH_STRING (path, &maps.libraries) {
        open_object(out, NULL);
        add_text_member(out, "path", path);
        add_flag_member(out, "shared", strings_contain(&domain->shared, path));
        close_object(out);
    }
    close_array(out);
    strings_free(&maps.libraries);
}

static void add_domains(void *context)
{
    struct slow_answer *answer = context;
    open_array(&answer->text, "domains");
    for (size_t i = 0; i < answer->domain_count; i++) {
        struct inspected_domain *domain = &answer->domains[i];
        add_maps(domain);
        add_raw_member(&answer->text, NULL, finish_object(&domain->text));
        buffer_free(&domain->text);
        strings_free(&domain->shared);
    }
    close_array(&answer->text);
}

void method_inspect(struct rpc *rpc)
{
    static struct lane lane;
    struct slow_answer *answer = begin_answer(rpc->request);
    struct buffer *out = &answer->text;
    const struct held_runner *held = rpc->app->world->held;
    add_text_member(out, "name", rpc->app->settings->name);
    if (held) {
        open_object(out, "held");
        add_id_member(out, "domain", held->domain);
        add_number_member(out, "pid", tree_pid(held->tree));
        close_object(out);
    } else {
        add_text_member(out, "held", NULL);
    }
    EACH_GENERATION (generation, rpc->app) {
        EACH (domain, &generation->domains) {
            answer->domains =
                room_for_one_more(answer->domains, answer->domain_count, sizeof *answer->domains);
            answer->domains[answer->domain_count++] = describe_domain(domain);
        }
    }
    work_submit(&lane, add_domains, send_answer, answer);
}

static void add_left_out(void *context)
{
    struct slow_answer *answer = context;
    const char *source = answer->settings->source;
    struct selection selection = {0};
    AUTO_FREE char *root = source ? realpath(source, NULL) : NULL;
    if (source)
        selection_init(&selection, answer->settings, root ? root : source);
    add_byte_strings_member(&answer->text, "left_out", &selection.left_out);
    selection_free(&selection);
}

/* What a program needs to know to deploy an app, or to copy a snapshot. */
void method_paths(struct rpc *rpc)
{
    static struct lane lane;
    struct slow_answer *answer = begin_answer(rpc->request);
    const struct settings *settings = answer->settings = settings_hold(rpc->app->settings);
    AUTO_FREE char *snapshots =
        settings->source && settings->shadow_copy ? store_path(store_of(rpc->app), "") : NULL;
    add_text_member(&answer->text, "source", settings->source);
    add_flag_member(&answer->text, "lone", settings->lone);
    add_text_member(&answer->text, "snapshots", snapshots);
    work_submit(&lane, add_left_out, send_answer, answer);
}
