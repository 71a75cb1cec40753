/* Files of NAME=value lines. */
#pragma once

#include "base/strings.h"

/* Appends each as "NAME=value". No error quotes a value, since they are often secrets. */
bool dotenv_read(const char *path, struct strings *variables, char **error);
