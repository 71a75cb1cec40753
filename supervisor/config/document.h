/* A config file, read by libconfig and handed out as layers. */
#pragma once

#include "supervisor/config/layer.h"

struct document;

/* `path` must outlive the document, and the document its layers. */
struct document *document_open(const char *path, char **error);
/* The same for a file that errors call `name`, which must outlive the document. */
struct document *document_open_as(const char *path, const char *name, char **error);
void document_close(struct document *document);

/* The top level, without `apps` and `defaults`. */
bool document_top(const struct document *document, struct layer *layer, char **error);
/* The top level, with them. */
bool document_whole(const struct document *document, struct layer *layer, char **error);
/* An empty layer if the file has none. */
bool document_defaults(const struct document *document, struct layer *layer, char **error);

size_t document_app_count(const struct document *document);
bool document_app(const struct document *document, size_t index, struct layer *layer, char **error);
bool document_includes_first(const struct document *document);
