/* The changes to a source that no deploy covers yet. Paths are absolute. */
#pragma once

#include "base/strings.h"
#include "supervisor/loop/loop.h"

/* What a change says about the deploy of which it is a part. */
enum weight {
    CHANGE_ASIDE, /* triggers none, but shows that files are still arriving */
    CHANGE_MINOR, /* triggers one, and says no more */
    CHANGE_PART,  /* more may follow */
    CHANGE_WHOLE, /* completes it */
};

struct change_set {
    struct event *wake; /* made active whenever there is something to decide */
    bool pending;
    /* Whoever reads these four clears them. */
    bool whole, partial; /* what the last change that tells says of the deploy */
    millis first_trigger, last_change;
    millis changed_at; /* as `last_change`, but it stays */
    char *last_path;
    struct strings paths;   /* that triggered, if they are few; otherwise also "" */
    struct strings written; /* and not yet seen closed */
};

void change_set_note(struct change_set *changes, const char *path, enum weight weight);
/* Follows, from an inotify mask, whether the file is open for writing. */
void change_set_track(struct change_set *changes, const char *path, uint32_t mask);
/* A file that is still open for writing, or NULL. Asks the kernel, since no close follows link()
 * or truncate(). */
const char *change_set_writer(struct change_set *changes);
void change_set_wake(const struct change_set *changes);
/* Forgets the changes, but not the writers. */
void change_set_clear(struct change_set *changes);
void change_set_free(struct change_set *changes);
