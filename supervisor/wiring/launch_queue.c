/* A launch holds the loop for a third of a millisecond, so many of them take turns. */
#include "supervisor/wiring/apps.h"

static TAILQ_HEAD(, app_io) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static struct event *timer;
static bool owes_one; /* the first in the queue launches even in a turn that is spent */

ON_EVENT(on_turn, unused)
{
    owes_one = true;
    for (struct app_io *io; (io = TAILQ_FIRST(&waiting));) {
        if (loop_turn_is_spent() && !owes_one) {
            loop_set(timer, 0);
            return;
        }
        TAILQ_REMOVE(&waiting, io, launch_link);
        io->awaits_launch = false;
        io->busy--;
        app_advance(io->app);
        owes_one = false;
    }
}

bool world_may_launch(struct app *app)
{
    if (!loop_turn_is_spent() || owes_one) {
        owes_one = false;
        return true;
    }
    struct app_io *io = io_of(app);
    if (io->awaits_launch)
        return false;
    io->awaits_launch = true;
    io->busy++;
    TAILQ_INSERT_TAIL(&waiting, io, launch_link);
    if (!timer)
        timer = loop_timer(on_turn, NULL);
    loop_set(timer, 0);
    return false;
}
