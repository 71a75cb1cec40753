/* An `env_file` often lies in a source, whose owner could swap it for a link to someone's secrets
 * or for a pipe that never ends. */
#pragma once

/* An O_PATH descriptor of the regular file at the absolute `path`, or -1. Under root, another
 * user's link on the way may only lead to a file of that user's. */
int open_guarded(const char *path, char **error);
