/* Users and groups as a config names them. A number needs no entry: containers often have none. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool user_find(const char *user, uid_t *uid, char **error);
bool group_find(const char *group, gid_t *gid, char **error);
/* A user's or a group's number. */
bool parse_id(const char *text, unsigned *id);
