#pragma once

#include "base/failure.h"

/* Opens and locks the directory beside the socket's `path` that only molt may enter, making it if
 * need be. -1 on failure, which includes another molt's having it. */
int private_directory_open(const char *path, struct failure *failure);
/* Removes it, if it is empty. */
void private_directory_remove(int directory, const char *path);
