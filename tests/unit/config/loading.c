#include "tests/unit/config/loading.h"

static struct config *loaded[256];
static size_t loaded_count;

void loading_close(void)
{
    while (loaded_count)
        config_free(loaded[--loaded_count]);
    sandbox_close();
}

static json_t *origin_of(const char *path)
{
    return json_pack("{so}", "file", json_bytes(sandbox_path(path)));
}

struct config *load_origin(json_t *origin)
{
    char *error = NULL;
    struct config *config = config_load(origin, &error);
    json_decref(origin);
    cr_assert(config, "%s", error);
    cr_assert(loaded_count < COUNT(loaded));
    return loaded[loaded_count++] = config;
}

struct config *load_file(const char *path)
{
    return load_origin(origin_of(path));
}

struct config *load(const char *content)
{
    write_text("molt.conf", content);
    return load_file("molt.conf");
}

static const char *one_app(const char *keys)
{
    return text("apps = ({ name = \"a\";\n%s });", keys);
}

struct settings *load_app(const char *keys)
{
    return load(one_app(keys))->apps[0];
}

const char *file_error(const char *path)
{
    AUTO_JSON json_t *origin = origin_of(path);
    char *error = NULL;
    cr_assert_null(config_load(origin, &error), "this was accepted: %.300s", read_text(path));
    return until_test_ends(error);
}

void check_refused(const char *content, const char *part)
{
    write_text("molt.conf", content);
    const char *error = file_error("molt.conf");
    cr_expect(contains(error, part), "%.300s\ngave: %s\nnot: %s", content, error, part);
}

void check_app_refused(const char *keys, const char *part)
{
    check_refused(one_app(keys), part);
}

const char *shown(const struct strings *list)
{
    return until_test_ends(strings_join(list, "|"));
}

void check_text(const char *actual, const char *expected)
{
    cr_expect(same_string(actual, expected), "got:  %s\nwant: %s", actual, expected);
}
