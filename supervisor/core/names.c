#include "supervisor/core/app.h"

const char *const cause_names[CAUSES] = {
    [CAUSE_START] = "start",     [CAUSE_DEPLOY] = "deploy",     [CAUSE_SETTINGS] = "settings",
    [CAUSE_RECYCLE] = "recycle", [CAUSE_ROLLBACK] = "rollback", [CAUSE_FALLBACK] = "fallback",
    [CAUSE_RETRY] = "retry",     [CAUSE_BACKLOG] = "relief",
};

const char *const domain_state_names[DOMAIN_STATES] = {
    [DOMAIN_PREPARING] = "preparing", [DOMAIN_LOADING] = "loading", [DOMAIN_LOADED] = "standby",
    [DOMAIN_STARTING] = "starting",   [DOMAIN_RUNNING] = "running", [DOMAIN_DRAINING] = "draining",
    [DOMAIN_STOPPING] = "stopping",   [DOMAIN_KILLED] = "killed",
};

const char *const app_state_names[APP_STATES] = {
    [APP_STOPPED] = "stopped", [APP_STARTING] = "starting", [APP_RUNNING] = "running",
    [APP_BACKOFF] = "backoff", [APP_STOPPING] = "stopping", [APP_FAILED] = "failed",
};
