#include "supervisor/settings/settings.h"

struct settings *settings_retain(struct settings *settings)
{
    settings->references++;
    return settings;
}

void settings_drop(struct settings *settings)
{
    if (!settings || --settings->references)
        return;
    free(settings->text);
    free(settings->name);
    free(settings->home);
    free(settings->module);
    free(settings->source);
    free(settings->follows);
    free(settings->workdir);
    free(settings->limits);
    free(settings->user);
    free(settings->group);
    free(settings->socket_group);
    free(settings->health.http);
    free(settings->health.method);
    free(settings->data);
    free(settings->manager);
    strings_free(&settings->command);
    strings_free(&settings->watch);
    strings_free(&settings->exclude);
    strings_free(&settings->persist);
    strings_free(&settings->scratch);
    strings_free(&settings->prepare);
    strings_free(&settings->env);
    strings_free(&settings->listen);
    strings_free(&settings->health.headers);
    strings_free(&settings->health.command);
    strings_free(&settings->recycle.at);
    strings_free(&settings->after);
    strings_free(&settings->on_event.command);
    strings_free(&settings->on_event.events);
    strings_free(&settings->probe_path);
    strings_free(&settings->may_call);
    free(settings);
}

char *shipped_name(const struct settings *settings)
{
    return format("%s.conf", settings->module ? settings->module : "molt-app");
}

bool listens_on_a_path(const struct settings *settings)
{
    EACH_STRING (address, &settings->listen)
        if (after_prefix(address, "unix:"))
            return true;
    return false;
}
