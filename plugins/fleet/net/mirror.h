/* A copy of a part of the keyspace, which a watch keeps current. */
#pragma once

#include "plugins/fleet/net/keyspace.h"

struct keyspace_view {
    json_t *entries; /* etcd's pair for each key, its value decoded; NULL before the first read */
    int64_t revision;
    char *last_error; /* why it may be out of date, or NULL */
};

#define AUTO_VIEW __attribute__((cleanup(view_free)))

/* What is below `directory` now. */
bool view_read(struct keyspace_view *view, const char *directory, char **error);
void view_free(struct keyspace_view *view);
/* NULL and 0 for a key that it lacks. */
json_t *view_value(const struct keyspace_view *view, const char *key);
int64_t view_revision(const struct keyspace_view *view, const char *key);

/* A thread's body: mirrors `directory`, and wakes the threads at each change. */
void mirror_run(void *directory);
/* The view stands still between these two. Its values never change, and may be kept. */
const struct keyspace_view *mirror_lock(void);
void mirror_unlock(void);
