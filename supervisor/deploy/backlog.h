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

struct backlog {
    struct event *wake; /* made active whenever there is something to decide */
    bool pending;
    bool whole;
    bool abandoned; /* by a hold that failed; until the next change */
    millis first_change, last_change;
    char *last_path;
    struct strings paths;   /* that triggered, if they are few; otherwise also "" */
    struct strings written; /* and not yet seen closed */
};

void backlog_note(struct backlog *backlog, const char *path, enum weight weight);
/* Follows, from an inotify mask, whether the file is open for writing. */
void backlog_track(struct backlog *backlog, const char *path, uint32_t mask);
/* A file that is still open for writing, or NULL. Asks the kernel, since no close follows link()
 * or truncate(). */
const char *backlog_writer(struct backlog *backlog);
void backlog_wake(const struct backlog *backlog);
/* Forgets the changes, but not the writers. */
void backlog_clear(struct backlog *backlog);
void backlog_free(struct backlog *backlog);
