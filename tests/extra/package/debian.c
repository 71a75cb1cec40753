#include <sched.h>

#include "tests/extra/package/main_job.h"

#define PACKAGE "'" BUILD_DIRECTORY "/package/'molt_*.deb"

/* From here on, what this test and its children write to the system lands in memory. */
static void leave_the_machine_alone(void)
{
    skip_unless_root();
    if (unshare(CLONE_NEWNS) != 0)
        cr_skip_test("this needs a mount namespace");
    shell("mount --make-rprivate / && mount -t tmpfs -o mode=755 layers /run\n"
          "for top in usr etc var; do\n"
          "    mkdir -p /run/$top/upper /run/$top/work\n"
          "    mount -t overlay -o lowerdir=/$top,upperdir=/run/$top/upper,workdir=/run/$top/work "
          "overlay /$top\n"
          "done\n"
          "mkdir -p /var/lib/molt && mount -t tmpfs -o mode=755 states /var/lib/molt");
}

static const char *dpkg(const char *arguments)
{
    return shell("PATH=/usr/sbin:/usr/bin:/sbin:/bin dpkg --no-triggers %s", arguments);
}

SystemTest(debian, lintian_finds_no_error)
{
    struct job *job =
        start_job((struct launch){0}, WORDS("sh", "-c", "lintian --fail-on error " PACKAGE));
    while (!job_ended(job))
        pause_for(100);
    CHECK_SAYING(finish_job(job).status == 0, "%s%s", job_out(job), job_err(job));
}

SystemTest(debian, apps_run_on_through_an_installation_and_their_state_outlasts_a_purge)
{
    leave_the_machine_alone();
    dpkg("--install " PACKAGE);
    CHECK_CONTAINS(read_text("/usr/lib/systemd/system/molt.service"),
                   "ExecStart=\"/usr/bin/molt\"");
    CHECK(exists("/etc/systemd/system/multi-user.target.wants/molt.service"));
    build_module("/usr", "/var/opt/m/m.so", 1);
    write_text("/etc/molt/conf.d/m.conf",
               "apps = ({ name = \"m\"; module = \"/var/opt/m/m.so\"; });");
    shell("echo '# mine' >>/etc/molt/molt.conf");
    launch_molt((struct molt_plan){.program = "/usr/bin/molt",
                                   .arguments = WORDS("/etc/molt/molt.conf"),
                                   .state = "/var/lib/molt/system"})
        ->may_be_replaced = true;
    AWAIT_STATE("m", "running");
    MUST("data", "m", "kept", "7");

    pid_t app = domain_pid("m"), supervisor = supervisor_pid();
    struct load *load = start_load((struct load_plan){.app = "m"});
    CHECK_CONTAINS(dpkg("--install " PACKAGE), "has taken over");
    finish_flawless_load(load);
    CHECK(domain_pid("m") == app && supervisor_pid() != supervisor);
    CHECK_CONTAINS(read_text("/etc/molt/molt.conf"), "# mine");
    check_deploy("/usr", "/var/opt/m/m.so", 2);
    stop_molt();

    const char *state = shell("find /var/lib/molt | sort");
    dpkg("--remove molt");
    CHECK(!exists("/usr/bin/molt") && exists("/etc/molt/molt.conf"));
    dpkg("--purge molt");
    CHECK(!exists("/etc/molt/molt.conf") && exists("/etc/molt/conf.d/m.conf"));
    CHECK(contains(state, "snapshots") && same_string(shell("find /var/lib/molt | sort"), state));
}

SystemTest(debian, only_projects_that_run_the_packaged_molt_are_upgraded)
{
    leave_the_machine_alone();
    dpkg("--install " PACKAGE);
    struct molt *other =
        launch_molt((struct molt_plan){.config = "apps = ();", .state = "/var/lib/molt/other"});
    struct molt *packaged =
        launch_molt((struct molt_plan){.program = "/usr/bin/molt", .state = "/var/lib/molt/shop"});
    packaged->may_be_replaced = true;
    dpkg("--install " PACKAGE);
    CHECK(supervisor_pid() != packaged->supervisor);
    use_molt(other);
    CHECK(supervisor_pid() == other->supervisor);
}
