/* Launching or signalling a domain holds the loop for a moment, so many of them take turns. */
#include "supervisor/wiring/apps.h"

static TAILQ_HEAD(, app_io) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static struct event *timer;
static bool owes_one; /* the first in the queue gets a step even in a turn that is spent */

ON_EVENT(on_turn, unused)
{
    owes_one = true;
    for (struct app_io *io; (io = TAILQ_FIRST(&waiting));) {
        if (loop_turn_is_spent() && !owes_one) {
            loop_set(timer, 0);
            return;
        }
        TAILQ_REMOVE(&waiting, io, turn_link);
        io->awaits_turn = false;
        io->busy--;
        app_advance(io->app);
        owes_one = false;
    }
}

bool world_has_time(struct app *app)
{
    if (supervisor.shutting_down || !loop_turn_is_spent() || owes_one) {
        owes_one = false;
        return true;
    }
    struct app_io *io = io_of(app);
    if (io->awaits_turn)
        return false;
    io->awaits_turn = true;
    io->busy++;
    TAILQ_INSERT_TAIL(&waiting, io, turn_link);
    if (!timer)
        timer = loop_timer(on_turn, NULL);
    loop_set(timer, 0);
    return false;
}
