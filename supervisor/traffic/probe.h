/* One question to whoever serves a slot. It has no timeout of its own: the asker cancels it. */
#pragma once

#include "supervisor/traffic/ports.h"

struct probe;

/* `failure` is NULL on success. The probe is gone by the time of the call. */
typedef void probe_callback(void *context, const struct failure *failure);

/* Passes once a connection to each address of `settings` has been accepted. */
struct probe *probe_accepting(struct ports *ports, int slot, const struct settings *settings,
                              probe_callback *done, void *context);
/* Passes if the first address answers `health.http` with 2xx or 3xx. */
struct probe *probe_http(struct ports *ports, int slot, const struct settings *settings,
                         probe_callback *done, void *context);
void probe_cancel(struct probe *probe);

/* 0 unless the line is "HTTP/1.x NNN", and perhaps more. */
int http_status(const char *line);
