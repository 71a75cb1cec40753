/* A config file, read by libconfig and handed out as blocks of keys. */
#pragma once

#include <libconfig.h>

#include "supervisor/config/block.h"

struct config_document {
    config_t tree;
    const char *name; /* what errors call it; must outlive the document, and that its blocks */
    char *home;
};

#define AUTO_DOCUMENT __attribute__((cleanup(document_close)))

/* Close it even after a failure. It is refused if `apps` or `defaults` has the wrong shape. */
bool document_open(struct config_document *document, const char *path, const char *name,
                   char **error);
void document_close(struct config_document *document);

/* Fills in all of the block but `outer`. A NULL group gives an empty one. At the top level,
 * `apps` and `defaults` are null: they make blocks of their own. */
bool document_block(const struct config_document *document, const config_setting_t *group,
                    struct key_block *block, char **error);

/* syntax.c: `text` is as read_text_file gives it. Its arrays are turned into lists, which libconfig
 * lets hold any mix of values. */
bool syntax_check(const char *file, char *text, char **error);
