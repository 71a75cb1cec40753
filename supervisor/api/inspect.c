/* `inspect` and `paths`. Reading a large process's maps, or resolving a path on a network mount,
 * takes long, so each answer is finished off the loop. */
#include "supervisor/api/methods.h"
#include "supervisor/launch/site.h"
#include "supervisor/process/tree.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/source/selection.h"
#include "supervisor/world/exports.h"

struct inspected_domain {
    pid_t pid;
    struct buffer text; /* an object, still open */
    struct strings shared;
};

static struct inspected_domain describe_domain(const struct domain *domain)
{
    const struct domain_world *world = domain->world;
    struct generation *generation = domain->generation;
    AUTO_JSON json_t *loaded = json_loads(generation_world(generation)->loaded, 0, NULL);
    const json_t *methods = json_object_get(loaded, "methods");
    AUTO_SITE struct site site;
    site_locate(&site, generation->app, settings_of(domain), generation->run_directory);
    struct inspected_domain described = {tree_pid(world->tree), .text = new_object()};
    struct buffer *out = &described.text;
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

static int64_t bytes_in(const char *line, const char *label)
{
    const char *kilobytes = after_prefix(line, label);
    return kilobytes ? strtoll(kilobytes, NULL, 10) * 1024 : 0;
}

/* "7f1c0e228000-7f1c0e37d000 r-xp 00026000 fe:01 1311 /usr/lib/libc.so.6" */
static void add_library(const char *line, const char *program, struct strings *libraries)
{
    const char *rights = strchr(line, ' '), *path = strchr(line, '/');
    if (rights && path && after_prefix(rights, " r-x") && !same_string(path, program) &&
        !strings_contain(libraries, path))
        strings_add(libraries, path);
}

static void add_maps(struct inspected_domain *domain)
{
    struct buffer *out = &domain->text;
    AUTO_FREE char *path = format("/proc/%d/smaps", domain->pid);
    AUTO_FREE char *link = format("/proc/%d/exe", domain->pid);
    AUTO_FREE char *program = realpath(link, NULL);
    FILE *file = fopen(path, "re");
    if (!file) {
        add_text_member(out, "memory", NULL);
        add_text_member(out, "libraries", NULL);
        return;
    }
    AUTO_STRINGS struct strings libraries = {0};
    int64_t own = 0, shared = 0, proportional = 0;
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        add_library(line, program, &libraries);
        own += bytes_in(line, "Private_Clean:") + bytes_in(line, "Private_Dirty:");
        shared += bytes_in(line, "Shared_Clean:") + bytes_in(line, "Shared_Dirty:");
        proportional += bytes_in(line, "Pss:");
    }
    fclose(file);
    open_object(out, "memory");
    add_number_member(out, "private", own);
    add_number_member(out, "shared", shared);
    add_number_member(out, "proportional", proportional);
    close_object(out);
    open_array(out, "libraries");
    EACH_STRING (library, &libraries) {
        open_object(out, NULL);
        add_text_member(out, "path", library);
        add_flag_member(out, "shared", strings_contain(&domain->shared, library));
        close_object(out);
    }
    close_array(out);
}

static void add_domains(void *context)
{
    struct slow_answer *answer = context;
    open_array(&answer->text, "domains");
    for (size_t i = 0; i < answer->domains.length / sizeof(struct inspected_domain); i++) {
        struct inspected_domain *domain = (struct inspected_domain *)answer->domains.bytes + i;
        add_maps(domain);
        add_raw_member(&answer->text, NULL, finish_object(&domain->text));
        buffer_free(&domain->text);
        strings_free(&domain->shared);
    }
    close_array(&answer->text);
    close_object(&answer->text);
}

void method_inspect(struct rpc *rpc)
{
    static struct lane lane;
    struct slow_answer answer = {.text = new_object()};
    struct buffer *out = &answer.text;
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
            struct inspected_domain described = describe_domain(domain);
            buffer_add(&answer.domains, &described, sizeof described);
        }
    }
    answer_off_loop(rpc, &lane, add_domains, answer);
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
    close_object(&answer->text);
    selection_free(&selection);
}

/* What a program needs to know to deploy an app, or to copy a snapshot. */
void method_paths(struct rpc *rpc)
{
    static struct lane lane;
    struct slow_answer answer = {.text = new_object()};
    const struct settings *settings = rpc->app->settings;
    AUTO_FREE char *snapshots =
        settings->source && settings->shadow_copy ? store_path(store_of(rpc->app), "") : NULL;
    add_text_member(&answer.text, "source", settings->source);
    add_flag_member(&answer.text, "lone", settings->lone);
    add_text_member(&answer.text, "snapshots", snapshots);
    answer_off_loop(rpc, &lane, add_left_out, answer);
}
