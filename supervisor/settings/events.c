#include "supervisor/settings/events.h"

const char *const event_names[EVENT_KINDS] = {
    [EVENT_TRYING] = "trying",       [EVENT_LIVE] = "live",
    [EVENT_REJECTED] = "rejected",   [EVENT_OVERTAKEN] = "overtaken",
    [EVENT_PROVEN] = "proven",       [EVENT_ROLLED_BACK] = "rolled-back",
    [EVENT_RETIRED] = "retired",     [EVENT_CRASHED] = "crashed",
    [EVENT_UNHEALTHY] = "unhealthy", [EVENT_RESTARTED] = "restarted",
    [EVENT_BACKOFF] = "backoff",     [EVENT_EXITED] = "exited",
    [EVENT_FAILED] = "failed",       [EVENT_STOPPED] = "stopped",
    [EVENT_WARNING] = "warning",
};
