/* Where an app's programs run, and how paths into its source are made to lead there. */
#pragma once

#include "supervisor/config/config.h"
#include "supervisor/launch/lookup.h"

struct site {
    const struct settings *settings;
    const struct lookup *lookup;
    const char *source; /* NULL if none */
    char *root;         /* the run directory, or without snapshots the source; NULL if neither */
    bool copied;        /* `root` is a run directory */
    struct shipped shipped;
};

#define AUTO_SITE __attribute__((cleanup(site_close)))

/* Fills in only the paths. False if the app that it follows is gone. */
bool site_locate(struct site *site, struct app *app, const struct settings *settings,
                 const char *run_directory);
/* Also lets the user in. The lookup must be done, and outlive the site. */
bool site_open(struct site *site, struct app *app, const struct lookup *lookup,
               const char *run_directory, struct failure *failure);
void site_close(struct site *site);
/* `text`, with paths that name a copied file in the source leading to the copy. */
NEVER_NULL char *site_translate(const struct site *site, const char *text, bool for_shell);

bool give_data_directory(const struct app *app, const struct identity *user,
                         struct failure *failure);
