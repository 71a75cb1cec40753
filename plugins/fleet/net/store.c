/* Where archives lie: a shared directory, or an HTTP server that takes PUT, GET and DELETE. Nothing
 * that comes from there is trusted. */
#include "plugins/fleet/net/net.h"

enum {
    HTTP_OK = 200,
    HTTP_NOT_FOUND = 404,
};

struct archive_store store;

static bool is_directory(void)
{
    return *store.url == '/';
}

static char *archive_url(const char *app, const char *hash)
{
    return format("%s/%s-%s.tar.zst", store.url, app, hash);
}

static bool put_file(const char *path, int archive, int64_t size, char **error)
{
    AUTO_FREE char *partial = format("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(partial, O_CLOEXEC);
    if (fd >= 0 && copy_content(archive, fd, size) && fchmod(fd, 0644) == 0 && fsync(fd) == 0 &&
        rename(partial, path) == 0)
        return true;
    set_error(error, "the store: cannot write %s: %m", path);
    if (fd >= 0)
        unlink(partial);
    return false;
}

static bool request(struct http_exchange exchange, bool may_be_missing, char **error)
{
    const struct http_access *access = &store.access;
    const char *secret_file = access->user ? access->password_file : access->token_file;
    AUTO_FREE char *secret = secret_file ? read_secret(secret_file, error) : NULL;
    if (secret_file && !secret)
        return false;
    AUTO_STRINGS struct strings headers = {0};
    if (access->token_file)
        strings_push(&headers, format("Authorization: Bearer %s", secret));
    exchange.access = access;
    exchange.headers = &headers;
    exchange.user = access->user;
    exchange.password = secret;

    AUTO_FREE char *cause = NULL;
    if (!http_perform(&exchange, &cause))
        return FAIL(error, "the store at %s: %s", store.url, cause);
    return exchange.status / 100 == HTTP_OK / 100 ||
           (may_be_missing && exchange.status == HTTP_NOT_FOUND) ||
           FAIL(error, "the store answered %ld to %s %s", exchange.status, exchange.method,
                exchange.url);
}

bool store_put(const char *app, const char *hash, int archive, int64_t size, char **error)
{
    AUTO_FREE char *url = archive_url(app, hash);
    if (is_directory())
        return put_file(url, archive, size, error);
    AUTO_CLOSE int copy = fcntl(archive, F_DUPFD_CLOEXEC, 0);
    FILE *upload = copy < 0 ? NULL : fdopen(copy, "r");
    if (!upload)
        return FAIL(error, "cannot read the archive: %m");
    take_fd(&copy);
    rewind(upload);
    struct http_exchange put = {.url = url, .method = "PUT", .upload = upload, .upload_size = size};
    bool stored = request(put, false, error);
    fclose(upload);
    return stored;
}

struct archive_download {
    int archive;
    int64_t room;
    int failure;
};

static bool on_content(struct http_exchange *exchange, const char *bytes, size_t length)
{
    struct archive_download *download = exchange->context;
    if (exchange->status != HTTP_OK)
        return false;
    if (!write_all(download->archive, bytes, length))
        download->failure = errno;
    download->room -= (int64_t)length;
    return !download->failure && download->room > 0;
}

bool store_get(const char *app, const char *hash, int archive, int64_t limit, char **error)
{
    AUTO_FREE char *url = archive_url(app, hash);
    if (is_directory()) {
        AUTO_CLOSE int fd = open(url, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        return (fd >= 0 && copy_content(fd, archive, limit)) ||
               FAIL(error, "the store: cannot copy %s: %m", url);
    }
    struct archive_download download = {.archive = archive, .room = limit};
    struct http_exchange get = {
        .url = url, .method = "GET", .receive = on_content, .context = &download};
    return request(get, false, error) &&
           (!download.failure ||
            FAIL(error, "cannot write the archive: %s", strerror(download.failure)));
}

bool store_remove(const char *app, const char *hash, char **error)
{
    AUTO_FREE char *url = archive_url(app, hash);
    if (is_directory())
        return unlink(url) == 0 || errno == ENOENT ||
               FAIL(error, "the store: cannot remove %s: %m", url);
    return request((struct http_exchange){.url = url, .method = "DELETE"}, true, error);
}
