/* The orders that take a module's domain through its life: `load`, `start` and `stop`. */
#include "supervisor/calls/orders.h"
#include "supervisor/health/checks.h"
#include "supervisor/traffic/ports.h"
#include "supervisor/world/internal.h"

bool is_runner(const struct domain *domain)
{
    return domain->world->orders && settings_of(domain)->module;
}

/* A domain that had to do without its template has nothing from it. */
static void note_loaded(struct domain *domain, struct slice answer)
{
    static const char *const names[] = {"version", "shared"};
    struct slice values[COUNT(names)], first_shared = {0};
    value_members(answer, names, values, COUNT(names));
    struct generation_world *generation = generation_world(domain->generation);
    free(generation->version);
    generation->version = value_string(values[0]);
    if (!value_next(values[1], &first_shared))
        domain->world->template_pid = 0;
    if (domain->world->template_pid || !generation->loaded) {
        free(generation->loaded);
        generation->loaded = copy_bytes(answer.bytes, answer.length);
    }
}

static void on_answer(void *context, const struct message *reply, bool was_read)
{
    (void)was_read;
    struct domain *domain = context;
    bool loads = domain->world->step->id == ORDER_LOAD;
    if (!reply || domain->state != (loads ? DOMAIN_LOADING : DOMAIN_STARTING))
        return;
    if (reply->error.bytes) {
        int code;
        AUTO_FAILURE struct failure failure = {message_error(reply, &code), 0};
        domain_unhealthy(domain, &failure);
    } else if (domain->world->ended) {
        return;
    } else if (loads) {
        note_loaded(domain, reply->result);
        domain_loaded(domain);
    } else {
        checks_begin(domain);
    }
}

static void send_order(struct domain *domain, uint64_t id, const char *method, const char *params)
{
    struct domain_world *world = domain->world;
    if (!world->step)
        world->step = NEW(struct order);
    *world->step = (struct order){.id = id, .settled = on_answer, .context = domain};
    order_send(world->orders, world->step, method, slice_of(params));
}

void send_next_order(struct domain *domain, const char *why_stop)
{
    if (!is_runner(domain))
        return;
    const struct settings *settings = settings_of(domain);
    struct peer *peer = domain->world->orders->peer;
    AUTO_BUFFER struct buffer params = new_object();
    if (domain->state == DOMAIN_LOADING) {
        send_order(domain, ORDER_LOAD, "load", NULL);
    } else if (domain->state == DOMAIN_STARTING) {
        int fds[MOST_LAUNCH_FDS];
        if (settings->listen.count) {
            ports_sockets(app_of(domain)->world->ports, domain->generation->slot, settings, fds);
            peer_attach(peer, fds, settings->listen.count);
        }
        add_number_member(&params, "listeners", (int64_t)settings->listen.count);
        send_order(domain, ORDER_START, "start", finish_object(&params));
    } else if (domain->state == DOMAIN_STOPPING) {
        add_text_member(&params, "reason", why_stop);
        add_request(peer_output(peer), 0, "stop", slice_of(finish_object(&params)));
    }
}
