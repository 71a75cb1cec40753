/* A module that needs a large system library. */
#include <molt/module.h>
#include <openssl/crypto.h>

#include "tests/bench/subjects/report.h"

static int start(molt_domain *domain)
{
    (void)domain;
    if (!OpenSSL_version_num())
        return 1;
    send_report();
    return 0;
}

MOLT_MODULE(.start = start);
