/* HTTP requests that block their thread, until they end or the fleet stops. Each thread keeps its
 * connections open. */
#include <curl/curl.h>

#include "plugins/fleet/net/net.h"

#define CONNECT_SECONDS 5L
#define STALL_SECONDS 30L
#define PROBE_SECONDS 15L
#define MOST_SECRET_BYTES 16384

static _Thread_local CURLM *connections;

static size_t on_bytes(char *bytes, size_t size, size_t count, void *context)
{
    struct http_exchange *exchange = context;
    curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &exchange->status);
    exchange->cut_short = exchange->receive && !exchange->receive(exchange, bytes, size * count);
    return exchange->cut_short ? 0 : size * count;
}

static curl_socket_t open_socket(void *unused, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)unused, (void)purpose;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static void describe_connection(CURL *handle, const struct http_exchange *exchange)
{
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    /* On etcd's port, HTTP/2 is gRPC's. */
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)exchange->timeout);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, PROBE_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, PROBE_SECONDS);
    if (!exchange->endless) {
        curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, STALL_SECONDS);
    }
    if (exchange->direct)
        curl_easy_setopt(handle, CURLOPT_PROXY, "");
    if (exchange->access->ca) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, exchange->access->ca);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(handle, CURLOPT_SSLCERT, exchange->access->cert);
    curl_easy_setopt(handle, CURLOPT_SSLKEY, exchange->access->key);
}

static void describe_request(CURL *handle, const struct http_exchange *exchange)
{
    curl_easy_setopt(handle, CURLOPT_URL, exchange->url);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "molt-fleet/" MOLT_VERSION);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, exchange->method);
    if (exchange->user) {
        curl_easy_setopt(handle, CURLOPT_USERNAME, exchange->user);
        curl_easy_setopt(handle, CURLOPT_PASSWORD, exchange->password);
    }
    if (exchange->body)
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, exchange->body);
    if (exchange->upload) {
        curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(handle, CURLOPT_READDATA, exchange->upload);
        curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t)exchange->upload_size);
    }
}

static CURLcode await_end(struct http_exchange *exchange)
{
    for (;;) {
        int running, left;
        if (curl_multi_perform(connections, &running) != CURLM_OK)
            return CURLE_OUT_OF_MEMORY;
        const CURLMsg *message = curl_multi_info_read(connections, &left);
        if (message)
            return message->data.result;
        if (is_stopping())
            return CURLE_ABORTED_BY_CALLBACK;
        if (exchange->abandon && exchange->abandon(exchange)) {
            exchange->cut_short = true;
            return CURLE_OK;
        }
        struct curl_waitfd wake_fd = {.fd = own_wake_fd(), .events = CURL_WAIT_POLLIN};
        curl_multi_poll(connections, &wake_fd, wake_fd.fd >= 0, INT_MAX, NULL);
        if (wake_fd.revents)
            clear_wake_fd();
    }
}

bool http_perform(struct http_exchange *exchange, char **error)
{
    connections = connections ? connections : curl_multi_init();
    CURL *handle = exchange->handle = connections ? curl_easy_init() : NULL;
    if (!handle)
        return FAIL(error, "libcurl cannot start");
    struct curl_slist *headers = NULL;
    EACH_STRING (header, exchange->headers)
        headers = curl_slist_append(headers, header);
    char detail[CURL_ERROR_SIZE] = "";
    describe_connection(handle, exchange);
    describe_request(handle, exchange);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, detail);

    curl_multi_add_handle(connections, handle);
    CURLcode code = await_end(exchange);
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &exchange->status);
    curl_multi_remove_handle(connections, handle);
    curl_easy_cleanup(handle);
    curl_slist_free_all(headers);
    if (code == CURLE_OK || exchange->cut_short)
        return true;
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return FAIL(error, "the fleet app is stopping");
    /* These details only add a time, which would make every failure look new. */
    bool plain = !*detail || code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT;
    return FAIL(error, "%s", plain ? curl_easy_strerror(code) : detail);
}

void http_close_connections(void)
{
    if (connections)
        curl_multi_cleanup(take_pointer(&connections));
}

char *read_secret(const char *path, char **error)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!read_file(AT_FDCWD, path, MOST_SECRET_BYTES, &content)) {
        set_error(error, "cannot read %s: %m", path);
        return NULL;
    }
    char *secret = buffer_take(&content);
    secret[strcspn(secret, "\r\n")] = '\0';
    return secret;
}
