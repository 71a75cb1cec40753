#include "plugins/dashboard/dashboard.h"

static const char *const every_reply[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cache-Control", "no-store"},
    /* So that a swap of the dashboard has no idle connection to wait for. */
    {"Connection", "close"},
};

void reply(struct evhttp_request *request, int status, const char *type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", type);
    for (size_t i = 0; i < COUNT(every_reply); i++)
        evhttp_add_header(headers, every_reply[i][0], every_reply[i][1]);
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
        evbuffer_drain(body, evbuffer_get_length(body));
    evhttp_send_reply(request, status, NULL, NULL);
}

void refuse(struct evhttp_request *request, int status, const char *why)
{
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", why);
    reply(request, status, PLAIN_TEXT);
}
