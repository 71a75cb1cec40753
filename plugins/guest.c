/* The module of the example host: it asks its host for a price. Run alone, as by
 * `molt exec guest.so ARG...`, it prints where it runs from. */
#include <molt/module.h>

#include <stdio.h>
#include <stdlib.h>

/* Each domain has statics of its own. */
static unsigned orders;

static void order(molt_call *call)
{
    char *price, reply[128];
    if (molt_call_app(molt_call_domain(call), "host", "price", molt_params(call), &price) == 0) {
        snprintf(reply, sizeof reply, "{\"order\": %u, \"price\": %s}", ++orders, price);
        molt_reply(call, reply);
    } else {
        molt_fail(call, price);
    }
    free(price);
}

static int guest_main(molt_domain *domain, int argc, char **argv)
{
    printf("%s, with %d arguments, runs as %s\n", molt_name(domain), argc - 1, argv[0]);
    return 0;
}

MOLT_MODULE(.version = "1.0", .main = guest_main, .methods = MOLT_METHODS({"order", order}));
