/* `sockets = "bind"`: when a domain binds one of its TCP ports, it gets molt's socket instead. */
#pragma once

#include <linux/filter.h>

#include "supervisor/traffic/ports.h"

struct handover;

typedef void handover_callback(void *context, const struct failure *failure);

/* The seccomp filter that a launch installs, with SECCOMP_FILTER_FLAG_NEW_LISTENER. */
const struct sock_fprog *handover_filter(void);

/* Where only a domain's ancestors may read its memory, `open_memory` gives a descriptor for its
 * /proc/PID/mem, or -1. */
void handover_read_through(int (*open_memory)(pid_t thread));

/* Takes over and keeps `listener`, the filter's descriptor, and holds `settings`. `failed` is
 * called, as the last thing in a callback, if the system or the address refuses a hand-over. */
struct handover *handover_open(int listener, struct ports *ports, int slot,
                               struct settings *settings, handover_callback *failed, void *context);
void handover_close(struct handover *handover);

/* Whether the domain has bound every address of `listen`. */
bool handover_complete(const struct handover *handover);
/* For a rejection: which address it has not bound, and any TCP port that it bound and `listen`
 * lacks. NULL if there is nothing to say. The caller frees it. */
char *handover_explain(const struct handover *handover);

void handover_save(struct buffer *out, const char *name, const struct handover *handover);
/* Also answers a bind that the last supervisor took and left unanswered. NULL if its
 * descriptor is gone. */
struct handover *handover_resume(const json_t *saved, struct ports *ports, int slot,
                                 struct settings *settings, handover_callback *failed,
                                 void *context);
