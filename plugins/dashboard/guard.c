/* Who is served. There is no cookie: browsers send those to every port of a host, and so to the
 * apps. A browser does remember a password, and adds it to requests that other sites make; the
 * rest of this file is about those. */
#include <arpa/inet.h>
#include <resolv.h>

#include "plugins/dashboard/dashboard.h"

static json_t *hosts;

bool guard_load(void)
{
    hosts = setting("hosts");
    bool fit = !hosts || json_is_array(hosts);
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const char *name = json_string_value(json_array_get(hosts, i));
        fit = fit && name && !strpbrk(name, ":/");
    }
    if (!fit)
        molt_log(dashboard, "data.hosts must be a list of names, such as [\"molt.example.org\"]");
    return fit;
}

static const char *header(struct evhttp_request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

/* Anyone can point a name of theirs at this address, and so share the page's origin. */
static bool is_own_host(const char *host)
{
    char name[256];
    struct in6_addr address;
    bool bracketed = host[0] == '[';
    snprintf(name, sizeof name, "%s", host + bracketed);
    name[strcspn(name, bracketed ? "]" : ":")] = '\0';
    if (inet_pton(bracketed ? AF_INET6 : AF_INET, name, &address) == 1)
        return true;
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (strcasecmp(name, json_string_value(json_array_get(hosts, i))) == 0)
            return true;
    return strcasecmp(name, "localhost") == 0;
}

/* Another site may link to the page, and no more. */
static bool is_from_another_site(struct evhttp_request *request, const char *host)
{
    const char *origin = header(request, "Origin");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    if (origin && (!authority || strcasecmp(authority + strlen("://"), host) != 0))
        return true;
    const char *site = header(request, "Sec-Fetch-Site");
    if (!site || same_string(site, "same-origin") || same_string(site, "none"))
        return false;
    const char *purpose = header(request, "Sec-Fetch-Dest");
    return !purpose || !same_string(purpose, "document") ||
           evhttp_request_get_command(request) != EVHTTP_REQ_GET;
}

static const char *credentials(struct evhttp_request *request, const char *scheme)
{
    const char *value = header(request, "Authorization");
    if (!value || strncasecmp(value, scheme, strlen(scheme)) != 0)
        return NULL;
    value += strlen(scheme);
    return value + strspn(value, " ");
}

static bool has_token_as_bearer(struct evhttp_request *request)
{
    const char *offered = credentials(request, "Bearer ");
    return offered && token_matches(offered, strlen(offered));
}

static bool has_token_as_password(struct evhttp_request *request)
{
    const char *encoded = credentials(request, "Basic ");
    char pair[1024];
    int length = encoded ? b64_pton(encoded, (unsigned char *)pair, sizeof pair) : -1;
    const char *colon = length > 0 ? memchr(pair, ':', (size_t)length) : NULL;
    return colon && token_matches(colon + 1, (size_t)(pair + length - colon - 1));
}

bool guard_admits(struct evhttp_request *request)
{
    const char *host = header(request, "Host");
    if (!host || !is_own_host(host))
        return refuse(request, HTTP_FORBIDDEN, "this host name is not in data.hosts");
    if (is_from_another_site(request, host))
        return refuse(request, HTTP_FORBIDDEN, "other sites may not use the dashboard");
    if (has_token_as_bearer(request))
        return true;
    if (!has_token_as_password(request))
        return refuse(request, HTTP_UNAUTHORIZED,
                      "this needs the token, as a bearer token or as the password of any user; "
                      "`molt call dashboard token` prints it");
    /* No form can add a header, and a script of another site would have to ask first. */
    if (evhttp_request_get_command(request) == EVHTTP_REQ_POST &&
        !header(request, "X-Requested-With"))
        return refuse(request, HTTP_FORBIDDEN,
                      "a change needs a bearer token, or an X-Requested-With header");
    return true;
}
