#include "supervisor/deploy/lookout.h"

#define POLL_INTERVAL SECOND

enum {
    /* Polling takes at most this share of the time: one in so many. */
    POLL_SHARE = 10
};

static const char *subject(const struct lookout *lookout)
{
    return lookout->settings ? lookout->settings->source : lookout->patterns.items[0];
}

static void surveyed(void *context, const struct findings *findings)
{
    struct lookout *lookout = context;
    lookout->survey = NULL;
    bool changed = lookout->fingerprint ? findings->fingerprint != lookout->fingerprint
                                        : findings->changed_at >= lookout->covered_until;
    if (changed)
        backlog_note(lookout->backlog, findings->newest, CHANGE_MINOR);
    lookout->moving = changed && lookout->poll;
    lookout->fingerprint = lookout->poll ? findings->fingerprint : 0;
    millis rest = findings->took * POLL_SHARE;
    if (lookout->poll)
        loop_set(lookout->poll, rest > POLL_INTERVAL ? rest : POLL_INTERVAL);
    backlog_wake(lookout->backlog);
}

static void replace_tree(struct lookout *lookout)
{
    struct approach *approach = &lookout->approach;
    tree_watch_close(take_pointer(&lookout->tree));
    survey_cancel(take_pointer(&lookout->survey));
    strings_free(&lookout->backlog->written);
    lookout->fingerprint = 0;
    lookout->moving = false;
    if (approach->root && !lookout->settings->lone)
        lookout->tree =
            tree_watch_open(lookout->settings, approach->root, lookout->backlog, &approach->moved);
}

static void trace(struct lookout *lookout)
{
    struct approach *approach = &lookout->approach;
    uint64_t before = approach->fingerprint;
    bool unannounced = approach->overflowed || lookout->poll_due || !lookout->backlog->pending;
    if (lookout->settings)
        approach_trace_source(approach, lookout->settings);
    else
        approach_trace_files(approach, &lookout->patterns);
    bool differs = before && before != approach->fingerprint;
    if (differs && unannounced)
        backlog_note(lookout->backlog, subject(lookout), CHANGE_MINOR);
    if (approach->overflowed) {
        lookout->has_gap = true;
        lookout->backlog->whole = false;
        lookout->backlog->last_change = monotonic_now();
        strings_free(&lookout->backlog->written);
    }
    if (lookout->settings &&
        (approach->moved || approach->overflowed || (differs && !lookout->settings->lone)))
        replace_tree(lookout);
    approach->moved = approach->overflowed = false;
}

static void poll_now(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct lookout *lookout = context;
    lookout->approach.stale = lookout->has_gap = lookout->poll_due = true;
    loop_set(lookout->poll, POLL_INTERVAL);
    backlog_wake(lookout->backlog);
}

static char *choose_polling(struct lookout *lookout)
{
    const struct tree_watch *tree = lookout->tree;
    int blind = tree && tree->blind ? tree->blind : lookout->approach.blind;
    if (!blind && !lookout->approach.remote && !(tree && tree->remote)) {
        loop_forget(&lookout->poll);
        lookout->moving = false;
        return NULL;
    }
    if (!lookout->poll) {
        lookout->poll = loop_timer(poll_now, lookout);
        loop_set(lookout->poll, POLL_INTERVAL);
        lookout->has_gap = true;
    }
    if (!blind || lookout->warned)
        return NULL;
    lookout->warned = true;
    return format(
        "cannot watch all of %s, as %s; molt looks for changes by itself, which is slower",
        subject(lookout), notify_explain(blind));
}

char *lookout_update(struct lookout *lookout)
{
    if (lookout->approach.stale)
        trace(lookout);
    lookout->poll_due = false;
    if (tree_watch_is_behind(lookout->tree))
        tree_watch_catch_up(lookout->tree);
    char *warning = choose_polling(lookout);
    if (tree_watch_is_behind(lookout->tree) || lookout->survey)
        return warning;
    if (lookout->has_gap && lookout->tree) {
        lookout->survey = survey_start(lookout->settings, surveyed, lookout);
        if (lookout->poll)
            loop_set(lookout->poll, NEVER);
    } else if (lookout->poll && !evtimer_pending(lookout->poll, NULL)) {
        loop_set(lookout->poll, POLL_INTERVAL);
    }
    lookout->has_gap = false;
    return warning;
}

bool lookout_is_busy(const struct lookout *lookout)
{
    return lookout->approach.stale || tree_watch_is_behind(lookout->tree);
}

bool lookout_is_unsure(const struct lookout *lookout)
{
    return lookout->moving || (lookout->survey && !lookout->fingerprint);
}

void lookout_covered(struct lookout *lookout)
{
    lookout->covered_until = file_time_now();
    lookout->has_gap |= lookout_is_busy(lookout);
}

void lookout_open(struct lookout *lookout, struct backlog *backlog)
{
    lookout->backlog = backlog;
    lookout->covered_until = file_time_now();
    approach_open(&lookout->approach, backlog);
    trace(lookout);
    if (lookout->tree)
        tree_watch_catch_up(lookout->tree);
    lookout->has_gap = lookout_is_busy(lookout);
    backlog_wake(backlog);
}

void lookout_close(struct lookout *lookout)
{
    survey_cancel(lookout->survey);
    tree_watch_close(lookout->tree);
    approach_close(&lookout->approach);
    loop_forget(&lookout->poll);
    strings_free(&lookout->patterns);
}
