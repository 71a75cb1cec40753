#include "supervisor/launch/site.h"

#include "fs/file.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/state/directory.h"

/* What ends a path inside an argument or a shell command. */
static const char separators[] = " \t\n:;,='\"&|<>()`";

bool site_locate(struct site *site, struct app *app, const struct settings *settings,
                 const char *run_directory)
{
    struct app *leader = app_leader(app, settings);
    *site = (struct site){.settings = settings, .copied = *run_directory != '\0'};
    if (!leader)
        return false;
    site->source = leader == app ? settings->source : leader->settings->source;
    site->root =
        site->copied ? store_path(store_of(leader), run_directory) : copy_string(site->source);
    return true;
}

/* An app that does not use it should not be kept down by a full disk. */
bool give_data_directory(const struct app *app, const struct identity *user,
                         struct failure *failure)
{
    AUTO_FREE char *data = state_path("data/%s", app->settings->name);
    return state_make_owned_directory(data, user->uid, user->gid) || errno == ENOSPC ||
           errno == EDQUOT || FAIL_ERRNO(failure, "cannot make the data directory %s", data);
}

bool site_open(struct site *site, struct app *app, const struct lookup *lookup,
               const char *run_directory, struct failure *failure)
{
    const struct settings *settings = lookup->settings;
    const struct identity *user = &lookup->user;
    if (!site_locate(site, app, settings, run_directory))
        return FAIL_BECAUSE(failure, 0, "%s, which it follows, has been removed",
                            settings->follows);
    site->lookup = lookup;
    if (!lookup_has_user(lookup, failure) ||
        (site->root && !shipped_read(settings, site->root, &site->shipped, failure)) ||
        !give_data_directory(app, user, failure))
        return false;
    if (!site->copied || !user->differs)
        return true;
    AUTO_FREE char *directory = app_directory(app_leader(app, settings));
    return state_admit(directory, user->uid, user->gid) ||
           FAIL_ERRNO(failure, "cannot let user %u into %s", user->uid, directory);
}

void site_close(struct site *site)
{
    free(site->root);
    shipped_free(&site->shipped);
}

/* A lone module's directory is not copied as such: only files in it are. */
static bool was_copied(const struct site *site, const char *rest, size_t length)
{
    AUTO_FREE char *path = format("%s%.*s", site->root, (int)length, rest);
    struct stat status;
    return lstat(path, &status) == 0 && !(site->settings->lone && S_ISDIR(status.st_mode));
}

/* The length of the source's path, if `text` starts with one that names a copied file; else 0. */
static size_t source_at(const struct site *site, const char *text, const char *source)
{
    const char *rest = source ? after_prefix(text, source) : NULL;
    if (!rest || (*rest != '/' && !strchr(separators, *rest)))
        return 0;
    bool copied = was_copied(site, rest, strcspn(rest, separators)) ||
                  (*rest == '/' && was_copied(site, rest, strlen(rest)));
    return copied ? strlen(source) : 0;
}

/* A variable, so that no character of the path can mean anything to the shell. */
static const char *root_for_shell(char quote)
{
    if (quote == '\'')
        return "'\"$MOLT_SNAPSHOT\"'";
    return quote ? "${MOLT_SNAPSHOT}" : "\"$MOLT_SNAPSHOT\"";
}

char *site_translate(const struct site *site, const char *text, bool for_shell)
{
    if (!site->copied || !site->source || !strchr(text, '/'))
        return format("%s", text);
    struct buffer out = {0};
    char quote = 0;
    for (const char *at = text; *at;) {
        size_t length = 0;
        if (*at == '/' && (at == text || strchr(separators, at[-1]))) {
            length = source_at(site, at, site->source);
            length = length ? length : source_at(site, at, site->lookup->resolved_source);
        }
        if (length) {
            buffer_add_string(&out, for_shell ? root_for_shell(quote) : site->root);
            at += length;
            continue;
        }
        if ((*at == '\'' || *at == '"') && (!quote || quote == *at))
            quote = quote ? 0 : *at;
        length = for_shell && *at == '\\' && quote != '\'' && at[1] ? 2 : 1;
        buffer_add(&out, at, length);
        at += length;
    }
    return buffer_take(&out);
}
