/* A config while it is being read, and the checks that span its apps. */
#pragma once

#include "supervisor/config/block.h"
#include "supervisor/config/config.h"

struct config_loader {
    struct config *config;
    bool dev;
    struct strings positions; /* "FILE:LINE" of each app; "" for the command line */
    json_t *names;            /* name: index of the app */
    json_t *addresses;        /* claim: index of the app */
    json_t *seen;             /* files and accounts that need no second look */
};

/* True the first time that it is asked about these two. */
bool loader_first_sight(struct config_loader *loader, const char *kind, const char *name);
/* Lists the file among those that the config depends on. */
void loader_note_file(struct config_loader *loader, const char *path);
bool loader_add_app(struct config_loader *loader, struct key_block *app, char **error);

/* relations.c: checks `after` and `follows`, once every app is there. */
bool check_relations(struct config_loader *loader, char **error);
