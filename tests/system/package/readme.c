#include "tests/system/package/examples.h"

SystemTest(readme, the_first_app_goes_as_shown)
{
    follow(section_of("README.md", "A first app"));
}

SystemTest(readme, its_config_is_valid)
{
    shell("sed -n '/^apps = (/,/^);/p' '" SOURCE_DIRECTORY "/README.md' >molt.conf");
    MUST("check");
}
