/* One question to whoever serves a slot. It has no timeout of its own: the asker cancels it. */
#pragma once

#include "supervisor/traffic/ports.h"

struct probe;

/* `failure` is NULL on success. The probe is gone by the time of the call. */
typedef void probe_callback(void *context, const struct failure *failure);

enum probe_kind {
    PROBE_ACCEPTING, /* passes once a connection to each address has been accepted */
    PROBE_HTTP,      /* passes if the first address answers `health.http` with 2xx or 3xx */
};

struct probe *probe_start(enum probe_kind kind, struct ports *ports, int slot,
                          const struct settings *settings, probe_callback *done, void *context);
void probe_cancel(struct probe *probe);

/* 0 unless the line is "HTTP/1.x NNN", and perhaps more. */
int http_status(const char *line);
