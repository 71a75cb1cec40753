#include <molt/module.h>

#include "tests/bench/subjects/report.h"
#include "tests/fixtures/behaviour.h"

static int load(molt_domain *domain)
{
    (void)domain;
    return behave("load") ? 0 : 1;
}

static int start(molt_domain *domain)
{
    (void)domain;
    send_report();
    return 0;
}

static void version(molt_call *call)
{
    molt_reply(call, stamp.version);
}

static void echo(molt_call *call)
{
    molt_reply(call, molt_params(call));
}

MOLT_MODULE(.load = load, .start = start,
            .methods = MOLT_METHODS({"version", version}, {"echo", echo}));
