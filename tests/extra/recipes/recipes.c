#include "tests/system/package/examples.h"

static void cook(const char *recipe)
{
    CHECK(setenv("PKG_CONFIG_PATH", BUILD_DIRECTORY "/lib/pkgconfig", 1) == 0);
    follow(section_of("docs/recipes.md", recipe));
}

SystemTest(recipes, a_python_web_app_with_a_worker)
{
    cook("A Python web app with a worker");
}

SystemTest(recipes, a_node_app)
{
    cook("A Node app");
}

SystemTest(recipes, a_single_binary)
{
    cook("A single binary");
}

SystemTest(recipes, a_c_module)
{
    cook("A C module");
}

SystemTest(recipes, development)
{
    cook("Development");
}
