#include "tests/extra/released/scenes.h"

static const struct scene *playing[32];

void await_sources_at_rest(void)
{
    const char *status;
    EVENTUALLY(*(status = json_shown(status_of(NULL, "apps"))) && !contains(status, "be quiet") &&
               !contains(status, "scanning the source") && !contains(status, "taking a snapshot"));
}

void arrange_scenes(const struct scene *const *scenes)
{
    for (size_t i = 0; scenes[i]; i++) {
        CHECK(i + 1 < COUNT(playing));
        playing[i] = scenes[i];
        playing[i]->configure();
    }
    start_released();
    for (size_t i = 0; playing[i]; i++)
        playing[i]->arrange();
    await_sources_at_rest();
}

void carry_on_scenes(void)
{
    for (size_t i = 0; playing[i]; i++)
        playing[i]->carry_on();
}
