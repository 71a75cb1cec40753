#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ipc/stream.h"
#include "tests/unit/traffic/rig.h"

static const char *unix_address(const char *path)
{
    return text("unix:%s", sandbox_path(path));
}

TrafficTest(unix_sockets, have_their_mode_and_group_and_leave_nothing_behind)
{
    gid_t group = geteuid() == 0 ? 12345 : getegid();
    struct settings *settings =
        app("'sockets': 'inherit', 'listen': ['unix:web.sock'], 'socket_mode': '0604'");
    struct failure failure = {0};
    int slot = ports_lend(ports, settings, (struct socket_owner){geteuid(), group}, true, &failure);
    struct stat status;
    cr_assert(lstat("web.sock", &status) == 0);
    cr_assert(status.st_mode == (S_IFSOCK | 0604) && status.st_gid == group);

    /* Parked clients get the same, whatever a candidate has asked for since. */
    ports_give_back(
        ports,
        lend(app("'sockets': 'inherit', 'listen': ['unix:web.sock'], 'socket_mode': '0666'")));
    ports_pause(ports, settings);
    int parked = ports_front(ports);
    cr_assert(parked != NO_SLOT && parked != slot);
    assert_reaches(unix_address("web.sock"), socket_of(parked, settings));
    cr_assert(lstat("web.sock", &status) == 0);
    cr_assert(status.st_mode == (S_IFSOCK | 0604) && status.st_gid == group);
    ports_free(take_pointer(&ports));
    cr_assert_eq(count_entries("."), 0);
}

TrafficTest(unix_sockets, come_back_when_they_are_removed)
{
    const char *directory = text("%0100d/%0100d", 1, 2);
    make_directory(directory);
    const char *path = text("%s/web.sock", directory);
    struct settings *settings = inheriting(unix_address(path));
    int slot = go_live(settings);
    for (int i = 0; i < 3; i++) {
        unlink(path);
        TURN_UNTIL(exists(path));
        assert_reaches(unix_address(path), socket_of(slot, settings));
    }
    cr_assert_eq(shut_down_slots, 0);

    remove_tree(directory);
    turn();
    make_directory(directory);
    TURN_UNTIL(shut_down_slots);
    assert_reaches(unix_address(path), socket_of(slot, settings));
}

TrafficTest(unix_sockets, replace_only_a_dead_socket)
{
    write_text("file", "precious");
    ASSERT_SAYS(lend_error(inheriting("unix:file")), "not a socket");
    cr_assert_str_eq(read_text("file"), "precious");
    ASSERT_SAYS(lend_error(inheriting("unix:missing/web.sock")), "missing: No such file");

    int other = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind_path(other, "web.sock") && listen(other, 1) == 0);
    struct settings *settings = inheriting("unix:web.sock");
    ASSERT_SAYS(lend_error(settings), "already in use");
    cr_assert(!has_waiting(other));
    cr_assert_eq(count_entries("."), 2);

    close(other);
    int listener = socket_of(go_live(settings), settings);
    struct ports *first = ports;
    ports = ports_new(&rig_callbacks, NULL);
    ASSERT_SAYS(lend_error(settings), "already in use");
    assert_reaches(unix_address("web.sock"), listener);
    ports_free(first);
}

TrafficTest(unix_sockets, under_root_go_nowhere_that_a_user_points)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
    make_directory("guarded");
    cr_assert(symlink("guarded", "run") == 0 && lchown("run", 12345, 12345) == 0);
    cr_assert(symlink("run", "roots") == 0);
    ASSERT_SAYS(lend_error(inheriting("unix:roots/web.sock")), "a link of user 12345");
    ASSERT_SAYS(lend_error(inheriting("unix:run/web.sock")), "a link of user 12345");

    cr_assert(symlink("guarded", ".molt-a.sock") == 0);
    ASSERT_SAYS(lend_error(inheriting("unix:a.sock")), "cannot make");
    cr_assert(mkdir(".molt-b.sock", 0700) == 0 && chown(".molt-b.sock", 12345, 12345) == 0);
    ASSERT_SAYS(lend_error(inheriting("unix:b.sock")), "not molt's own");
    cr_assert_eq(count_entries("guarded"), 0);

    cr_assert(chown("guarded", 12345, 12345) == 0);
    go_live(inheriting("unix:roots/web.sock"));
    cr_assert(exists("guarded/web.sock"));
}
