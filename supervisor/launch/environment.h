/* The arguments, environment and directory that an app's programs start with. */
#pragma once

#include "supervisor/keeper/protocol.h"
#include "supervisor/launch/site.h"
#include "supervisor/process/launch.h"

enum {
    /* The keeper holds molt-runner here, so installing a new molt changes nothing until the
     * upgrade. */
    RUNNER_FD = KEEPER_FIRST_KEPT + 1
};

/* /dev/null, which the supervisor opens at its start. */
extern int null_fd;

#define AUTO_LAUNCH __attribute__((cleanup(launch_free)))

bool starts_with_any(const char *text, const char *const *starts, size_t count);
const char *get_variable(const struct launch *launch, const char *name);
PRINTF(3, 4) void set_variable(struct launch *launch, const char *name, const char *text, ...);
/* Takes "NAME=value" over. */
void put_variable(struct launch *launch, char *assignment);

/* Everything but the program and the descriptors. The site must outlive the launch. */
void plan_launch(const struct site *site, struct launch *launch);
void plan_command(const struct site *site, const struct strings *command, struct launch *launch);
void plan_module(const struct site *site, struct launch *launch);
