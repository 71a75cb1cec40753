#include "tests/system/import/importing.h"

const char *import(const char *path)
{
    struct outcome outcome = VERB("import", path);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    write_text("out/molt.conf", outcome.out);
    return outcome.err;
}

const struct config *loaded(const char *path)
{
    static struct config *config;
    config_free(config);
    AUTO_JSON json_t *origin = json_pack("{ss}", "file", sandbox_path(path));
    char *error = NULL;
    config = config_load(origin, &error);
    cr_assert(config, "%s\n%s", error, read_text(path));
    return config;
}

const struct config *imported(void)
{
    return loaded("out/molt.conf");
}

const struct settings *app_named(const struct config *config, const char *name)
{
    size_t index = 0;
    while (index < config->app_count && !same_string(config->apps[index]->name, name))
        index++;
    cr_assert_lt(index, config->app_count, "there is no app %s", name);
    return config->apps[index];
}

const char *shown(const struct strings *list)
{
    return until_test_ends(strings_join(list, "|"));
}
