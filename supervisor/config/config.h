/* From what the user wrote to checked settings. Errors read "FILE:LINE: what is wrong". */
#pragma once

#include "base/failure.h"
#include "base/json.h"
#include "supervisor/settings/settings.h"

enum {
    MOST_APPS = 20000
};

struct config {
    struct settings **apps; /* in the order written; names are unique, `after` has no cycle */
    size_t app_count;
    /* Every file read, and every `include` pattern, absolute: what `watch_config` watches. */
    struct strings files;
    bool watch_config;
    char *log_level; /* "debug", "info", "warning" or "error" */
    char *control_group;
    gid_t control_gid; /* (gid_t)-1 if there is no such key */
    millis shutdown_timeout;
};

/* `target` says what `molt run` was asked to run. It is one of
 *   {"file": "/absolute/molt.conf", "dev": false}
 *   {"app": {keys as in a file}, "home": "/absolute/directory", "dev": false}
 * with strings as json_bytes makes them. The file may be a Procfile. */
struct config *config_load(const json_t *target, char **error);
void config_free(struct config *config);

/* The settings whose `text` this is. Reads no file and looks up no user. */
struct settings *settings_parse(const char *text, char **error);
/* The same settings, with `env_file` as it reads now. */
struct settings *settings_refresh(const struct settings *settings, char **error);

/* What a source says about itself, in the file that shipped_name gives. */
struct shipped {
    char *data;
    struct strings probe_path; /* absolute */
};

/* `root` is the source or a copy. With no such file it is empty. Free it even after a failure. */
bool shipped_read(const struct settings *settings, const char *root, struct shipped *shipped,
                  struct failure *failure);
void shipped_free(struct shipped *shipped);

/* "TERM", "SIGTERM", "term" or "15"; 0 if it names no signal. */
int signal_from_name(const char *name);
