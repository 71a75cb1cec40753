/* The example host. It starts a private supervisor, creates two domains of one module, calls
 * them, is called back, and disposes of both.
 *
 *     cc host.c -o example-host $(pkg-config --cflags --libs libmolt)
 *     ./example-host guest.so */
#include <molt/client.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int price(void *context, const char *caller, const char *params, char **answer)
{
    (void)context;
    printf("%s asks the price of %s\n", caller, params);
    *answer = strdup("42");
    return 0;
}

/* Prints and frees what a libmolt function left. */
static bool report(const char *subject, int code, char **text)
{
    if (*text)
        fprintf(code ? stderr : stdout, "%s: %s\n", subject, *text);
    free(*text);
    return code == 0;
}

static bool create(molt_client *molt, const char *app, const char *module)
{
    char settings[4200], *error;
    snprintf(settings, sizeof settings, "{\"module\": \"%s\", \"may_call\": [\"host\"]}", module);
    return report(app, molt_client_create(molt, app, settings, &error), &error);
}

static bool order(molt_client *molt, const char *app, const char *item)
{
    char *answer;
    return report(app, molt_client_call(molt, app, "order", item, &answer), &answer);
}

static bool unload(molt_client *molt, const char *app)
{
    char *error;
    return report(app, molt_client_unload(molt, app, &error), &error);
}

int main(int argc, char **argv)
{
    /* A real host builds settings with the JSON library of its choice, which escapes these. */
    if (argc != 2 || strpbrk(argv[1], "\"\\")) {
        fputs("usage: example-host PATH/guest.so\n", stderr);
        return 2;
    }
    char *error;
    molt_client *molt = molt_client_host(&error);
    bool done = report("host", !molt, &error) &&
                report("host", molt_client_offer(molt, "price", price, NULL, &error), &error) &&
                create(molt, "first", argv[1]) && create(molt, "second", argv[1]) &&
                order(molt, "first", "\"tea\"") && order(molt, "first", "\"cake\"") &&
                order(molt, "second", "\"coffee\"") && unload(molt, "first") &&
                unload(molt, "second");
    molt_client_close(molt);
    return done ? 0 : 1;
}
