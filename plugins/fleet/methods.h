/* What `molt fleet` calls. Each call is answered from a thread of its own. */
#pragma once

#include <molt/module.h>

#include "plugins/fleet/publisher.h"

/* One for each app in `publish`, in its order. */
extern struct publisher **publishers;

void method_status(molt_call *call);
void method_publish(molt_call *call);
void method_rollback(molt_call *call);
void method_progress(molt_call *call);
