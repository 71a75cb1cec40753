/* Short commands, such as health checks and `on_event`, whose output matters only if they fail. */
#pragma once

#include "supervisor/launch/environment.h"

struct command;

struct command_result {
    int status; /* from wait(2); -1 if it did not start or end, or nobody could learn it */
    bool timed_out;
    struct failure failure; /* if the status is not 0; its text ends with the command's output */
};

/* It comes from the loop, and the command is gone by then. */
typedef void command_callback(void *context, const struct command_result *result);

struct command_plan {
    struct settings *settings;
    const char *snapshot, *run_directory;
    const struct strings *arguments; /* a part of the settings */
    struct strings variables;        /* taken over */
    const char *input;               /* may be NULL */
    millis timeout;                  /* from when its user has been found */
};

/* As the app's user, where the app runs. The app must outlast the callback, or command_cancel. */
struct command *command_run(struct app *app, struct command_plan plan, command_callback *done,
                            void *context);
/* For any program. */
void command_launch(struct launch *launch, millis timeout, command_callback *done, void *context);
/* Kills it; no callback follows. */
void command_cancel(struct command *command);
bool commands_exist(void);

/* A status from wait(2), or -1, in words. */
NEVER_NULL char *describe_exit(int status);
