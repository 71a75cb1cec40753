#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "supervisor/traffic/slots.h"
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

struct two_shut_down {
    const char *address;
    struct settings *settings;
    struct pool *pool;
    int untouched, draining, front;
};

/* Of three slots, one has a waiting client, and two are shut down at once. The members that the
 * kernel moves in for them queue a connection only when it sends, as if its handshake were slow. */
static struct two_shut_down shut_two_down(void)
{
    struct two_shut_down scene = {.address = free_address()};
    scene.settings = inheriting(scene.address);
    scene.untouched = go_live(scene.settings);
    client_of(scene.address);
    TURN_UNTIL(has_waiting(socket_of(scene.untouched, scene.settings)));
    scene.draining = go_live(scene.settings);
    scene.front = go_live(scene.settings);
    scene.pool = TAILQ_FIRST(&ports->pools);
    for (int member = SPARE - 1; member <= SPARE; member++)
        cr_assert(
            set_socket_option(scene.pool->members[member], IPPROTO_TCP, TCP_DEFER_ACCEPT, 60));
    shutdown(pool_socket(scene.pool, scene.front), SHUT_RDWR);
    shutdown(pool_socket(scene.pool, scene.draining), SHUT_RDWR);
    return scene;
}

TrafficTest(mending, a_slow_handshake_holds_up_neither_the_loop_nor_a_client)
{
    struct two_shut_down scene = shut_two_down();
    cr_assert(write(client_of(scene.address), "x", 1) == 1);
    const int *search = &scene.pool->search.connection.fd;
    TURN_UNTIL(*search >= 0);
    for (int turns = 0; turns < 5; turns++)
        turn();
    cr_assert(*search >= 0 && !shut_down_slots);

    for (; *search >= 0; turn())
        send(*search, "?", 1, MSG_NOSIGNAL);
    TURN_UNTIL(shut_down_slots == (1U << scene.draining | 1U << scene.front));
    cr_assert(has_waiting(socket_of(scene.untouched, scene.settings)));
    cr_assert(!has_waiting(socket_of(scene.draining, scene.settings)));
    char byte = 0;
    cr_assert(read(accept_from(socket_of(scene.front, scene.settings)), &byte, 1) == 1);
    cr_assert_eq(byte, 'x');
}

TrafficTest(mending, the_next_supervisor_finishes_a_search)
{
    struct two_shut_down scene = shut_two_down();
    TURN_UNTIL(scene.pool->search.connection.fd >= 0);
    AUTO_JSON json_t *saved = saved_ports();
    resume_ports(saved);

    const int *search = &TAILQ_FIRST(&ports->pools)->search.connection.fd;
    for (; *search >= 0; turn())
        send(*search, "?", 1, MSG_NOSIGNAL);
    TURN_UNTIL(shut_down_slots == (1U << scene.draining | 1U << scene.front));
    cr_assert(has_waiting(socket_of(scene.untouched, scene.settings)));
    cr_assert(write(client_of(scene.address), "x", 1) == 1);
    accept_from(socket_of(scene.front, scene.settings));
}

TrafficTest(mending, a_handshake_that_never_ends_has_the_group_made_afresh)
{
    struct two_shut_down scene = shut_two_down();
    TURN_UNTIL(shut_down_slots ==
               (1U << scene.untouched | 1U << scene.draining | 1U << scene.front));
    assert_reaches(scene.address, socket_of(scene.front, scene.settings));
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
