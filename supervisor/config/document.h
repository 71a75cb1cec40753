/* A config file, read by libconfig and handed out as layers. */
#pragma once

#include "supervisor/config/layer.h"

struct document;

/* `path` must outlive the document, and the document its layers. */
struct document *document_open(const char *path, char **error);
void document_close(struct document *document);

/* The top level, without `apps` and `defaults`. */
bool document_top(const struct document *document, struct layer *layer, char **error);
/* An empty layer if the file has none. */
bool document_defaults(const struct document *document, struct layer *layer, char **error);

size_t document_app_count(const struct document *document);
bool document_app(const struct document *document, size_t index, struct layer *layer, char **error);
bool document_includes_first(const struct document *document);
