#include <pwd.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/system/traffic/web.h"

#define INHERITING "command = \"./server\"; sockets = \"inherit\"; "

SystemTest(addresses, apply_adds_and_removes_them_under_load)
{
    const char *kept = free_address(), *six = text("[::1]:%u", free_port());
    const char *path = text("unix:%s", sandbox_path("web.sock"));
    put_program("app/server", 1, "");
    start_web(INHERITING "listen = [\"%s\"];", kept);
    AWAIT_STATE("web", "running");
    struct load *load = start_load((struct load_plan){.address = kept});

    configure_web(INHERITING "listen = [\"%s\", \"%s\", \"%s\"];", six, kept, path);
    MUST("apply");
    CHECK(served_version(six) == 1 && served_version(path) == 1);
    CHECK(same_string(process_variable(domain_pid("web"), "LISTEN_FDS"), "3"));

    configure_web(INHERITING "listen = [\"%s\"];", kept);
    MUST("apply");
    await_domains(1);
    EVENTUALLY(is_refused(six) && !exists("web.sock"));
    finish_flawless_load(load);
}

SystemTest(addresses, a_renamed_app_takes_its_address_over)
{
    const char *address = start_server("stop=100ms,exit:0", "");
    put_program("app/server", 2, "");
    write_config("apps = ({ name = \"renamed\"; command = \"app/server\"; listen = [\"%s\"]; "
                 "restart = \"never\"; });",
                 address);
    MUST("apply");
    CHECK(served_version(address) == 2);
}

SystemTest(addresses, a_program_gets_each_port_that_it_binds)
{
    unsigned first = free_port(), second = free_port();
    put_program("app/server", 1, "");
    start_web("command = \"./server %u %u\"; listen = [\"%u\", \"127.0.0.1:%u\"];", second, first,
              first, second);
    AWAIT_STATE("web", "running");
    must_deploy(2, "");
    CHECK(served_version(text("%u", first)) == 2 && served_version(text("%u", second)) == 2);
}

SystemTest(addresses, a_stopped_app_refuses_and_can_start_again)
{
    const char *address = start_server("", "");
    CHECK(served_version(address) == 1);
    MUST("stop", "web");
    CHECK(is_refused(address));
    MUST("start", "web");
    CHECK(served_version(address) == 1);
}

SystemTest(addresses, a_port_of_another_molt_is_a_clear_error_until_it_is_free)
{
    const char *address = start_server("", "");
    struct molt *first = current_molt();
    put_program("app/server", 2, "");
    struct molt *second = launch_molt((struct molt_plan){.state = "second"});
    EVENTUALLY(contains(status_text("web", "last_error"),
                        text("%s: the port is already in use", address)));
    for (int i = 0; i < 20; i++)
        CHECK(served_version(address) == 1);
    use_molt(first);
    stop_molt();
    use_molt(second);
    EVENTUALLY(served_version(address) == 2);
}

SystemTest(addresses, a_unix_socket_belongs_to_the_apps_user)
{
    skip_unless_root();
    put_program("app/server", 1, "");
    start_web_as(ROOT_WITH_USER, INHERITING "listen = [\"unix:web.sock\"]; socket_mode = \"0620\"; "
                                            "socket_group = \"12345\";");
    AWAIT_STATE("web", "running");
    struct stat status;
    CHECK(lstat("web.sock", &status) == 0 && status.st_mode == (S_IFSOCK | 0620));
    CHECK(status.st_uid == getpwnam(ordinary_user())->pw_uid && status.st_gid == 12345);
    stop_molt();
    CHECK(!exists("web.sock") && !exists(".molt-web.sock"));
}

/* In a network of its own, where port 80 is surely free. */
SystemTest(addresses, root_opens_a_privileged_port_for_an_ordinary_app)
{
    skip_unless_root();
    put_program("app/server", 1, "");
    sandbox_share();
    configure_web("command = \"./server\"; listen = [\"80\"]; health = \"/health\"; user = \"%s\";",
                  ordinary_user());
    launch_molt((struct molt_plan){
        .launch.wrapper =
            WORDS("unshare", "-n", "sh", "-c", "busybox ip link set lo up && exec \"$@\"", "sh")});
    AWAIT_STATE("web", "running");
    must_deploy(2, "");
    CHECK(process_number(domain_pid("web"), "Uid") != 0);
}

static const char *start_confined(const char *refused_call)
{
    const char *address = free_address();
    put_program("app/server", 1, "");
    sandbox_share();
    configure_web("command = \"./server\"; listen = [\"%s\"]; %s", address,
                  ordinary_user() ? text("user = \"%s\";", ordinary_user()) : "");
    launch_molt((struct molt_plan){.launch.wrapper = WORDS(fixture("confined"), refused_call)});
    return address;
}

SystemTest(addresses, the_hand_over_works_with_a_containers_rights)
{
    const char *address = start_confined("pidfd_getfd");
    AWAIT_STATE("web", "running");
    must_deploy(2, "");
    CHECK(served_version(address) == 2);
}

/* As under Yama, where the keeper, being the app's ancestor, has to help. */
SystemTest(addresses, the_hand_over_works_where_the_supervisor_may_not_read_memory)
{
    const char *address = start_confined("process_vm_readv");
    EVENTUALLY(served_version(address) == 1);
}

SystemTest(addresses, a_refused_hand_over_names_inherit)
{
    write_text("app/secretive.py",
               "import ctypes, os, socket\n"
               "ctypes.CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE\n"
               "socket.socket().bind(('127.0.0.1', int(os.environ['PORT'])))\n");
    start_web_as(ORDINARY, "command = \"/usr/bin/python3 secretive.py\"; listen = [\"%s\"];",
                 free_address());
    EVENTUALLY(contains(status_text("web", "last_error"), "sockets = \"inherit\""));
}

SystemTest(addresses, instances_share_the_clients_of_a_single_threaded_server)
{
    const char *address = free_address();
    write_text("app/server.py",
               "import http.server, os\n"
               "class Page(http.server.BaseHTTPRequestHandler):\n"
               "    protocol_version = 'HTTP/1.1'\n"
               "    def do_GET(self):\n"
               "        body = b'pid %d' % os.getpid()\n"
               "        self.send_response(200)\n"
               "        self.send_header('Content-Length', len(body))\n"
               "        self.end_headers()\n"
               "        self.wfile.write(body)\n"
               "port = int(os.environ['PORT'])\n"
               "http.server.HTTPServer(('127.0.0.1', port), Page).serve_forever()\n");
    start_web("command = \"/usr/bin/python3 server.py\"; listen = [\"%s\"]; instances = 3;",
              address);
    AWAIT_STATE("web", "running");
    for (int round = 0; round < 2; round++) {
        /* A kept-alive connection occupies its process, so each answer is from another. */
        int held[3];
        pid_t pids[3];
        for (size_t i = 0; i < COUNT(held); i++)
            pids[i] = page_pid(http_receive(held[i] = ask(address, true)));
        CHECK(pids[0] != pids[1] && pids[1] != pids[2] && pids[0] != pids[2]);
        for (size_t i = 0; i < COUNT(held); i++)
            close(held[i]);
        MUST("recycle", "web");
        await_domains(3);
    }
}

SystemTest(addresses, a_program_cannot_have_molt_open_sockets_without_end)
{
    unsigned port = free_port();
    write_text("app/greedy.py", text("import socket\n"
                                     "for host in range(1, 200):\n"
                                     "    socket.socket().bind((f'127.0.0.{host}', %u))\n",
                                     port));
    start_web("command = \"/usr/bin/python3 greedy.py\"; listen = [\"%u\"];", port);
    EVENTUALLY(contains(status_text("web", "last_error"), "more than 32 addresses"));
}

SystemTest(addresses, no_bind_is_left_hanging_by_a_killed_supervisor)
{
    write_text("app/restless.py", text("import os, socket\n"
                                       "address = ('127.0.0.1', int(os.environ['PORT']))\n"
                                       "open('%s', 'w')\n"
                                       "while not os.path.exists('%s'):\n"
                                       "    socket.socket().bind(address)\n"
                                       "os.execl('./server', 'server')\n",
                                       sandbox_path("binding"), sandbox_path("enough")));
    put_program("app/server", 1, "");
    const char *address = free_address();
    start_web("command = \"/usr/bin/python3 restless.py\"; listen = [\"%s\"];", address);
    current_molt()->may_be_replaced = true;
    EVENTUALLY(exists("binding"));
    pid_t pid = domain_pid("web");
    for (int i = 0; i < 4; i++) {
        pid_t supervisor = supervisor_pid();
        send_signal(supervisor, SIGKILL);
        EVENTUALLY(!is_alive(supervisor) && status_count("web", "domains") == 1);
    }
    write_text("enough", "");
    AWAIT_STATE("web", "running");
    CHECK(page_pid(http_get(address, "/")) == pid);
}
