/* libmolt as others build against it. The build tree is laid out like an installed prefix. */
#include "tests/support/harness.h"

#define EXAMPLE SOURCE_DIRECTORY "/plugins/host.c"
#define GUEST BUILD_DIRECTORY "/lib/molt/guest.so"

static void check_example(const char *program)
{
    make_directory("tmp");
    copy_file(GUEST, "guest.so");
    CHECK(same_string(shell("TMPDIR=tmp %s guest.so", program),
                      "first asks the price of \"tea\"\n"
                      "first: {\"order\": 1, \"price\": 42}\n"
                      "first asks the price of \"cake\"\n"
                      "first: {\"order\": 2, \"price\": 42}\n"
                      "second asks the price of \"coffee\"\n"
                      "second: {\"order\": 1, \"price\": 42}\n"));
    CHECK(count_entries("tmp") == 0 && count_processes("molt-") == 0);
}

static void skip_if_sanitized(void)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("a plain program cannot load a sanitized library");
#endif
}

SystemTest(host, the_example_host_runs)
{
    check_example(BUILD_DIRECTORY "/plugins/example-host");
}

SystemTest(host, a_host_builds_with_pkg_config)
{
    skip_if_sanitized();
    setenv("PKG_CONFIG_PATH", BUILD_DIRECTORY "/lib/pkgconfig", 1);
    shell("cc -std=c99 -D_DEFAULT_SOURCE -o host '" EXAMPLE
          "' $(pkg-config --cflags --libs libmolt)");
    check_example("LD_LIBRARY_PATH='" BUILD_DIRECTORY "/lib' ./host");
}

SystemTest(host, a_host_builds_with_cmake)
{
    skip_if_sanitized();
    write_text("project/CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\n"
                                         "project(example C)\n"
                                         "find_package(molt 0.1 REQUIRED)\n"
                                         "add_executable(host \"" EXAMPLE "\")\n"
                                         "target_link_libraries(host molt::client)\n");
    shell("cmake -G Ninja -S project -B built -DCMAKE_PREFIX_PATH='" BUILD_DIRECTORY "'; "
          "cmake --build built");
    check_example("built/host");
}

SystemTest(host, the_library_exports_only_its_own_functions)
{
    const char *symbols = shell("nm -D --defined-only '" BUILD_DIRECTORY "/lib/libmolt.so'");
    CHECK_CONTAINS(symbols, " T molt_client_host\n");
    CHECK_SAYING(occurrences(symbols, " T molt_client_") == occurrences(symbols, "\n"), "%s",
                 symbols);
}

/* base/ is linked with jansson, which these must not come to call. */
SystemTest(host, the_library_the_runner_and_the_keeper_need_only_libc)
{
    skip_if_sanitized();
    for (const char *const *file =
             WORDS("lib/libmolt.so", "libexec/molt/molt-runner", "libexec/molt/molt-keeper");
         *file; file++) {
        const char *needed = shell("readelf -d '" BUILD_DIRECTORY "/%s'", *file);
        CHECK_SAYING(occurrences(needed, "library: [lib") == 1 && contains(needed, "[libc.so"),
                     "%s", needed);
    }
}
