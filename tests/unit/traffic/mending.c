#include <sys/socket.h>
#include <unistd.h>

#include "tests/unit/traffic/rig.h"

TrafficTest(mending, a_listener_that_is_shut_down_is_replaced_and_reported)
{
    const char *addresses[] = {free_address(), text("unix:%s", sandbox_path("web.sock"))};
    for (size_t i = 0; i < COUNT(addresses); i++) {
        struct settings *settings = inheriting(addresses[i]);
        int slot = go_live(settings);
        shut_down_slots = 0;
        shutdown(socket_of(slot, settings), SHUT_RD);
        TURN_UNTIL(shut_down_slots == 1U << slot);
        assert_reaches(addresses[i], socket_of(slot, settings));
    }
}

TrafficTest(mending, a_client_that_comes_before_the_mending_is_kept)
{
    const char *address = free_address();
    struct settings *settings = inheriting(address);
    int slot = go_live(settings);
    shutdown(socket_of(slot, settings), SHUT_RDWR);
    client_of(address);
    TURN_UNTIL(shut_down_slots);
    cr_assert(has_waiting(socket_of(slot, settings)));
}

static unsigned next_random(unsigned *state, unsigned limit)
{
    *state = *state * 1103515245 + 12345;
    return (*state >> 16) % limit;
}

TrafficTest(mending, every_slot_keeps_its_place_whatever_is_shut_down_or_renewed)
{
    enum {
        LENT = 4
    };
    const char *address = free_address();
    struct settings *settings = inheriting(address);
    int slots[LENT], fds[LENT];
    for (size_t i = 0; i < LENT; i++)
        slots[i] = go_live(settings);
    unsigned seed = 7;
    for (int round = 0; round < 40; round++) {
        for (size_t i = 0; i < LENT; i++)
            fds[i] = socket_of(slots[i], settings);
        unsigned hit = shut_down_slots = 0;
        for (unsigned left = next_random(&seed, 4); left > 0; left--) {
            unsigned victim = next_random(&seed, LENT);
            shutdown(fds[victim], SHUT_RDWR);
            hit |= 1U << slots[victim];
        }
        if (round % 4 == 0) {
            AUTO_JSON json_t *saved = saved_ports();
            resume_ports(saved);
        }
        TURN_UNTIL(shut_down_slots == hit);

        unsigned leaving = next_random(&seed, LENT);
        int fresh = go_live(settings);
        ports_give_back(ports, slots[leaving]);
        slots[leaving] = fresh;
        for (size_t i = 0; i < LENT; i++) {
            ports_switch(ports, slots[i]);
            assert_reaches(address, socket_of(slots[i], settings));
        }
    }
}

TrafficTest(mending, the_next_supervisor_goes_back_to_what_was_saved)
{
    const char *address = free_address();
    struct settings *settings = inheriting(address);
    int live = go_live(settings), candidate = lend(settings);
    ports_listen_for_client(ports);
    AUTO_JSON json_t *saved = saved_ports();
    ports_switch(ports, candidate);
    resume_ports(saved);
    assert_reaches(address, socket_of(live, settings));
    TURN_UNTIL(clients_heard == 1);
    AUTO_JSON json_t *again = saved_ports();
    json_object_set_new(again, "wants_client", json_true());
    cr_assert(json_equal(saved, again));
}
