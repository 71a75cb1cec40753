#include "tests/extra/package/main_job.h"

void build_module(const char *prefix, const char *path, int version)
{
    write_text("m.c", text("#include <molt/module.h>\n"
                           "static void version(molt_call *call) { molt_reply(call, \"%d\"); }\n"
                           "MOLT_MODULE(.methods = MOLT_METHODS({\"version\", version}));\n",
                           version));
    shell("export PKG_CONFIG_PATH='%s/lib/pkgconfig'\n"
          "eval cc -shared -fPIC \"$(pkg-config --cflags molt)\" -o built.so m.c",
          prefix);
    copy_file("built.so", path);
}

void check_deploy(const char *prefix, const char *path, int version)
{
    struct load *load = start_load((struct load_plan){.app = "m"});
    build_module(prefix, path, version);
    EVENTUALLY(load_newest(load) == version);
    finish_flawless_load(load);
}
