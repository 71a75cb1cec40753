#include "supervisor/core/settings.h"

struct settings *settings_hold(struct settings *settings)
{
    settings->references++;
    return settings;
}
