/* Times a piece of work, and the longest that the supervisor took to answer meanwhile. */
#pragma once

/* `app` is one whose status can be asked for throughout. */
void stopwatch_start(const char *app);
/* Prints a row of a table. */
void stopwatch_stop(const char *work);

#define TIMED(app, work)                                                                           \
    for (int once_ = (stopwatch_start(app), 1); once_; stopwatch_stop(work), once_ = 0)
