#include "supervisor/loop/stepper.h"

ON_EVENT(on_turn, stepper)
{
    stepper_run(stepper);
}

void stepper_run(struct stepper *stepper)
{
    while (stepper->step(stepper->context)) {
        if (loop_turn_is_spent()) {
            stepper_schedule(stepper, 0);
            return;
        }
    }
}

void stepper_schedule(struct stepper *stepper, millis delay)
{
    if (!stepper->timer)
        stepper->timer = loop_timer(on_turn, stepper);
    loop_set(stepper->timer, delay);
}
