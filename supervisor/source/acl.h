/* POSIX access lists, carried as text: the kernel's own form in hex. */
#pragma once

#include <stdbool.h>

/* NULL if there is none. The caller frees it. */
char *acl_read(int fd);
bool acl_write(int fd, const char *acl);
void acl_remove(int fd);
