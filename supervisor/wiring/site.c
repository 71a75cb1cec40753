/* Where an app runs, and how paths into its source are made to lead there. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "fs/file.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/state/directory.h"
#include "supervisor/wiring/domains.h"

/* What ends a path inside an argument or a shell command. */
static const char separators[] = " \t\n:;,='\"&|<>()`";

bool find_user(struct app_io *io, const struct settings *settings, const char *snapshot,
               struct identity *identity, char **error)
{
    *identity = (struct identity){0};
    uid_t uid;
    return default_user(io, settings, snapshot, &uid, error) &&
           identity_find(identity, settings->user, uid, settings->group, error);
}

bool site_locate(struct site *site, struct app_io *io, const struct release *release,
                 const char *place)
{
    const struct settings *settings = release->settings;
    struct app_io *leader = leader_of(io, settings);
    *site = (struct site){.io = io, .settings = settings, .copied = *place != '\0'};
    if (!leader)
        return false;
    site->source = leader == io ? settings->source : leader->app->settings->source;
    site->root = site->copied ? store_path(store_of(leader), place) : copy_string(site->source);
    return true;
}

/* An app that does not use it should not be kept down by a full disk. */
static bool give_data_directory(const struct app_io *io, const struct identity *user, char **error)
{
    AUTO_FREE char *data = state_path("data/%s", io->name);
    return state_make_owned_directory(data, user->uid, user->gid) || errno == ENOSPC ||
           errno == EDQUOT ||
           FAIL(error, "cannot make the data directory %s: %s", data, strerror(errno));
}

void return_data_directory(const struct generation *live)
{
    struct app_io *io = io_of(live->app);
    struct identity user;
    AUTO_FREE char *error = NULL;
    if (!find_user(io, live->release.settings, live->release.snapshot, &user, &error) ||
        !give_data_directory(io, &user, &error))
        warn(io, "%s", error);
    identity_free(&user);
}

bool site_open(struct site *site, struct app_io *io, const struct release *release,
               const char *place, char **error)
{
    const struct settings *settings = release->settings;
    if (!site_locate(site, io, release, place))
        return FAIL(error, "%s, which it follows, has been removed", settings->follows);
    if (!find_user(io, settings, release->snapshot, &site->identity, error) ||
        (site->root && !shipped_read(settings, site->root, &site->shipped, error)))
        return false;

    const struct identity *user = &site->identity;
    if (!give_data_directory(io, user, error))
        return false;
    if (!site->copied || !user->differs)
        return true;
    AUTO_FREE char *directory = app_directory(leader_of(io, settings));
    return state_admit(directory, user->uid, user->gid) ||
           FAIL(error, "cannot let user %u into %s: %s", user->uid, directory, strerror(errno));
}

void site_close(struct site *site)
{
    free(site->root);
    identity_free(&site->identity);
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
    AUTO_FREE char *resolved = realpath(site->source, NULL);
    struct buffer out = {0};
    char quote = 0;
    for (const char *at = text; *at;) {
        size_t length = 0;
        if (*at == '/' && (at == text || strchr(separators, at[-1]))) {
            length = source_at(site, at, site->source);
            length = length ? length : source_at(site, at, resolved);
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
