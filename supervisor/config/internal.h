/* What the files of this directory share. */
#pragma once

#include <libconfig.h>

#include "supervisor/config/config.h"
#include "supervisor/config/keys.h"

/* ---- block.c ---- */

struct key_block {
    json_t *values;
    json_t *lines;                 /* by key, as in "health.every"; may be NULL */
    const char *file;              /* NULL for the command line */
    unsigned line;                 /* where the group begins */
    const char *home;              /* where its relative paths start */
    const struct key_block *outer; /* the `defaults` that it builds on */
};

#define AUTO_BLOCK __attribute__((cleanup(block_free)))

/* What is wrong, before anyone knows on which line. */
struct config_mistake {
    char *key;
    char *message;
};

#define AUTO_MISTAKE __attribute__((cleanup(mistake_free)))
#define REFUSE(mistake, name, ...)                                                                 \
    (replace_string(&(mistake)->key, name), FAIL(&(mistake)->message, __VA_ARGS__))

/* Sets `error` to the mistake, placed in the innermost block that has its key. Returns false. */
bool block_blame(const struct key_block *block, const struct config_mistake *mistake, char **error);
void block_free(struct key_block *block);
void mistake_free(struct config_mistake *mistake);

/* Flattens the block's values in place, and checks each by itself. */
bool block_prepare(struct key_block *block, bool defaults, struct config_mistake *mistake);
/* The values of a prepared block over those of its outer ones, with paths made absolute. */
json_t *block_merge(const struct key_block *app, bool dev, struct config_mistake *mistake);

/* ---- needs.c ---- */

/* The kinds of health check. */
extern const char *const check_keys[3];
size_t count_checks(const json_t *values);

/* A key of `values` that lacks what it needs is a mistake if it is among the app's `own`. If it
 * came from `defaults`, it is meant for other apps, and is dropped. */
bool meet_needs(json_t *values, const json_t *own, struct config_mistake *mistake);

/* What only shows in the settings as a whole. */
bool check_agreement(const struct settings *settings, const json_t *own,
                     struct config_mistake *mistake);

/* ---- decode.c ---- */

/* `written` with each group's members under their dotted names, and each command as a list.
 * A group that was set to false stays, as false. Unknown keys are mistakes if `strict`, else kept.
 */
json_t *flatten(const struct config_key *table, json_t *written, bool strict,
                struct config_mistake *mistake);

/* Fills the zeroed `target` from flat `values` and the table's defaults. Even after a failure,
 * the caller frees what it holds. */
bool decode(const struct config_key *table, const json_t *values, void *target,
            struct config_mistake *mistake);

/* The texts of a list that passed `decode`, or of a lone item. */
struct strings list_items(const json_t *value);

/* ---- dotenv.c ---- */

/* Appends each as "NAME=value". No error quotes a value, since they are often secrets. */
bool dotenv_read(const char *path, struct strings *variables, char **error);

/* ---- stored.c ---- */

/* Members that no key can name. */
#define STORED_HOME "_home"
#define STORED_DEV "_dev"
#define STORED_VARIABLES "_env" /* what `env_file` held */

struct settings *settings_from_values(const json_t *values, struct config_mistake *mistake);
json_t *settings_values(const struct settings *settings);
/* Reads `env_file` into the values. */
bool read_env_files(json_t *values, struct config_mistake *mistake);

/* ---- document.c ---- */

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

/* ---- loader.c ---- */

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
