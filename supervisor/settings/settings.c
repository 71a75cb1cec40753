#include "supervisor/settings/settings.h"

struct settings *settings_hold(struct settings *settings)
{
    settings->references++;
    return settings;
}

char *shipped_name(const struct settings *settings)
{
    return format("%s.conf", settings->module ? settings->module : "molt-app");
}
