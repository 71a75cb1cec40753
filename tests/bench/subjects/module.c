#include <molt/module.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* [COUNT,VALUE] gives the microseconds that it takes to have the app "s1" echo the value. */
static void time_echoes(molt_call *call)
{
    char *rest;
    long count = strtol(molt_params(call) + 1, &rest, 10);
    char *value = strndup(rest + 1, strlen(rest) - 2);
    int code = 0;
    double began = precise_ms();
    for (long i = 0; i < count && !code; i++)
        code = molt_call_app(molt_call_domain(call), "s1", "echo", value, NULL);
    char each[32];
    snprintf(each, sizeof each, "%.1f", (precise_ms() - began) * 1000 / (double)count);
    free(value);
    if (code)
        molt_fail(call, "a call failed");
    else
        molt_reply(call, each);
}

MOLT_MODULE(.load = load, .start = start,
            .methods = MOLT_METHODS({"version", version}, {"echo", echo}, {"time", time_echoes}));
