/* Requests that the supervisor makes of a domain or of the host, and their answers. */
#pragma once

#include "supervisor/calls/clients.h"

/* One that awaits its answer. Its owner keeps the memory. */
struct order {
    TAILQ_ENTRY(order) link;
    struct orders *orders; /* NULL unless it is outstanding */
    uint64_t id;
    uint64_t end; /* where it ends in the stream */
    /* `reply` is NULL if the other side ended first. */
    void (*settled)(void *context, const struct message *reply, bool was_read);
    void *context;
};

struct orders {
    struct peer *peer;
    int far_end; /* a domain's own end, to see how much it had read when it died */
    TAILQ_HEAD(order_list, order) outstanding;
};

enum {
    /* The same for every supervisor, so that the answer to an earlier one's counts. */
    ORDER_LOAD = 1,
    ORDER_START = 2,
};

/* Gives it a new id, unless that is one of those above. */
void order_send(struct orders *orders, struct order *order, const char *method,
                struct slice params);
/* For one that an earlier supervisor sent. */
void order_adopt(struct orders *orders, struct order *order);
void order_cancel(struct order *order);
/* Tells the domain that nobody waits for the answer. */
void order_abandon(const struct order *order);
/* False if it answers none that is outstanding. */
bool orders_settle(struct orders *orders, const struct message *reply);
/* Settles them all, the last first. The stream's last `unread` bytes never arrived. */
void orders_end(struct orders *orders, uint64_t unread);

/* A domain's two sockets. Leaves its ends in `far_ends`; the caller closes the second. */
bool orders_open(struct domain *domain, int far_ends[static 2], struct failure *failure);
void orders_close(struct domain *domain);
void orders_save(struct buffer *out, const struct domain *domain, bool leaving);
void orders_resume(struct domain *domain, const json_t *saved);
