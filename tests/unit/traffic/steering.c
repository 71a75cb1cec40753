#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "supervisor/traffic/inet.h"
#include "tests/unit/traffic/rig.h"

static void assert_only_probes_reach_the_candidate(const char *listed, const char *address)
{
    struct settings *settings = inheriting(listed);
    int live = go_live(settings), candidate = lend(settings);
    struct verdict verdict = {0};
    probe_start(PROBE_ACCEPTING, ports, candidate, settings, note_verdict, &verdict);
    for (int i = 0; i < 20; i++)
        assert_reaches(address, socket_of(live, settings));
    cr_assert(!verdict.given);
    close(accept_from(socket_of(candidate, settings)));
    TURN_UNTIL(verdict.given);
    cr_assert_null(verdict.failure, "%s", verdict.failure);
    cr_assert(!has_waiting(socket_of(candidate, settings)));

    ports_switch(ports, candidate);
    for (int i = 0; i < 20; i++)
        assert_reaches(address, socket_of(candidate, settings));
    ports_give_back(ports, live);
    ports_switch(ports, NO_SLOT);
    ports_give_back(ports, candidate);
    cr_assert(connect_to(address) < 0);
}

TrafficTest(steering, only_probes_reach_a_candidate_on_every_kind_of_address)
{
    const char *const kinds[][2] = {{"127.0.0.1", "127.0.0.1"},
                                    {"0.0.0.0", "127.0.0.1"},
                                    {"[::1]", "[::1]"},
                                    {"[::]", "[::1]"},
                                    {"[::]", "127.0.0.1"}};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        unsigned port = free_port();
        assert_only_probes_reach_the_candidate(text("%s:%u", kinds[i][0], port),
                                               text("%s:%u", kinds[i][1], port));
    }
    const char *path = text("unix:%s", sandbox_path("web.sock"));
    assert_only_probes_reach_the_candidate(path, path);
}

TrafficTest(steering, a_paused_port_answers_nobody_and_loses_nobody)
{
    unsigned port = free_port();
    const char *only_four = free_address();
    struct settings *settings =
        app("'sockets': 'inherit', 'listen': ['[::]:%u', '%s']", port, only_four);
    int old = go_live(settings), next = lend(settings), fds[2];
    ports_pause(ports, settings);
    int clients[] = {hopeful_client_of(text("127.0.0.1:%u", port)),
                     hopeful_client_of(text("[::1]:%u", port)), hopeful_client_of(only_four)};
    turn();
    cr_assert(!ports_queued(ports, old));
    for (size_t i = 0; i < COUNT(clients); i++)
        cr_assert(!poll_now(clients[i], POLLOUT));
    ports_switch(ports, next);
    ports_sockets(ports, next, settings, fds);
    cr_assert(accept_from(fds[0]) >= 0 && accept_from(fds[0]) >= 0 && accept_from(fds[1]) >= 0);
}

TrafficTest(steering, clients_wait_in_the_front_while_nobody_has_it)
{
    const char *address = free_address();
    struct settings *settings = inheriting(address);
    struct failure failure = {0};
    cr_assert(ports_open(ports, settings, own_user(), &failure));
    client_of(address);
    TURN_UNTIL(ports_queued(ports, NO_SLOT));
    for (int i = 0; i < 2; i++) {
        int slot = ports_lend(ports, settings, own_user(), true, &failure);
        cr_assert(has_waiting(socket_of(slot, settings)));
        ports_give_back(ports, slot);
    }
}

TrafficTest(steering, stranded_clients_are_kept_until_served_or_dropped)
{
    const char *address = free_address();
    struct settings *settings = inheriting(address);
    int old = go_live(settings);
    client_of(address);
    int unlucky = client_of(address);
    go_live(settings);
    ports_give_back(ports, old);
    cr_assert_neq(lend(settings), old);

    cr_assert_eq(ports_lend_backlog(ports, settings), old);
    cr_assert_eq(ports_lend_backlog(ports, settings), NO_SLOT);
    accept_from(socket_of(old, settings));
    ports_give_back(ports, old);
    cr_assert(!poll_now(unlucky, POLLIN));
    ports_drop_backlog(ports);
    TURN_UNTIL(poll_now(unlucky, POLLIN));
    cr_assert_eq(ports_lend_backlog(ports, settings), NO_SLOT);
}

TrafficTest(steering, a_slot_is_connected_only_by_those_who_came_through_it)
{
    const char *addresses[] = {free_address(), text("[::1]:%u", free_port()),
                               text("unix:%s", sandbox_path("web.sock"))};
    for (size_t i = 0; i < COUNT(addresses); i++) {
        struct settings *settings = inheriting(addresses[i]);
        int slots[3], held[3];
        for (size_t age = 0; age < COUNT(slots); age++) {
            slots[age] = go_live(settings);
            client_of(addresses[i]);
            held[age] = accept_from(socket_of(slots[age], settings));
        }
        for (size_t age = COUNT(slots); age-- > 0;) {
            cr_assert(ports_connected(ports, slots[age]) && !ports_queued(ports, slots[age]));
            close(held[age]);
            TURN_UNTIL(!ports_connected(ports, slots[age]));
            ports_give_back(ports, slots[age]);
        }
    }
}

TrafficTest(steering, a_handshake_in_progress_counts_as_queued)
{
    unsigned port = free_port();
    struct settings *settings = inheriting(text("[::]:%u", port));
    int old = go_live(settings);
    set_socket_option(socket_of(old, settings), IPPROTO_TCP, TCP_DEFER_ACCEPT, 60);
    int client = client_of(text("127.0.0.1:%u", port));
    cr_assert(!has_waiting(socket_of(old, settings)) && ports_queued(ports, NO_SLOT));
    go_live(settings);
    cr_assert(ports_queued(ports, old));
    cr_assert(write(client, "x", 1) == 1);
    int accepted = accept_from(socket_of(old, settings));
    cr_assert(!ports_queued(ports, old) && ports_connected(ports, old));
    close(accepted);
    TURN_UNTIL(!ports_connected(ports, old));
}

TrafficTest(steering, a_client_is_heard_even_if_the_app_accepts_it_first_and_a_probe_is_not)
{
    const char *addresses[] = {free_address(), text("unix:%s", sandbox_path("web.sock"))};
    for (unsigned i = 0; i < COUNT(addresses); i++) {
        struct settings *settings = inheriting(addresses[i]);
        int slot = go_live(settings), listener = socket_of(slot, settings);
        ports_listen_for_client(ports);
        struct verdict verdict = {0};
        probe_start(PROBE_ACCEPTING, ports, slot, settings, note_verdict, &verdict);
        close(accept_from(listener));
        TURN_UNTIL(verdict.given);
        cr_assert_eq(clients_heard, 2 * i);

        client_of(addresses[i]);
        close(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
        TURN_UNTIL(clients_heard == 2 * i + 1);
        client_of(addresses[i]);
        turn();
        cr_assert_eq(clients_heard, 2 * i + 1);
        ports_listen_for_client(ports);
        TURN_UNTIL(clients_heard == 2 * i + 2);
    }
}

TrafficTest(steering, an_address_goes_with_the_last_generation_that_has_it)
{
    const char *kept = free_address(), *dropped = free_address(), *added = free_address();
    int old = go_live(app("'sockets': 'inherit', 'listen': ['%s', '%s']", dropped, kept));
    struct settings *next = app("'sockets': 'inherit', 'listen': ['%s', '%s']", added, kept);
    assert_reaches(added, socket_of(go_live(next), next));
    ports_give_back(ports, old);
    cr_assert(connect_to(dropped) < 0 && errno == ECONNREFUSED);
    cr_assert(connect_to(kept) >= 0);
}

TrafficTest(steering, an_address_can_be_widened_and_narrowed)
{
    unsigned port = free_port();
    const char *const hosts[] = {"127.0.0.1", "0.0.0.0", "[::]", "127.0.0.1"};
    int old = NO_SLOT;
    for (size_t i = 0; i < COUNT(hosts); i++) {
        struct settings *settings = inheriting(text("%s:%u", hosts[i], port));
        int slot = lend(settings);
        struct verdict verdict = {0};
        probe_start(PROBE_ACCEPTING, ports, slot, settings, note_verdict, &verdict);
        close(accept_from(socket_of(slot, settings)));
        TURN_UNTIL(verdict.given);
        ports_switch(ports, slot);
        ports_give_back(ports, old);
        assert_reaches(text("127.0.0.1:%u", port), socket_of(slot, settings));
        old = slot;
    }
}

TrafficTest(steering, a_port_that_another_molt_has_is_refused_and_time_wait_is_not)
{
    unsigned port = free_port();
    const char *address = text("127.0.0.1:%u", port);
    struct ports *first = ports;
    struct settings *settings = inheriting(address);
    int listener = socket_of(go_live(settings), settings);

    ports = ports_new(&rig_callbacks, NULL);
    ASSERT_SAYS(lend_error(settings), text("%s: the port is already in use", address));
    ASSERT_SAYS(lend_error(inheriting(text("[::]:%u", port))), "already in use");
    ASSERT_SAYS(lend_error(app("'listen': ['%u']", port)), "already in use");

    int client = client_of(address);
    close(accept_from(listener));
    close(client);
    ports_free(first);
    assert_reaches(address, socket_of(go_live(settings), settings));
}
