/* The files that users write. */
#include <string.h>

#include "supervisor/config/config.h"
#include "supervisor/config/internal.h"
#include "supervisor/import/import.h"
#include "tests/fuzz/targets.h"

/* Such an input would have the parser read the machine's files, and not the input. */
static bool may_lead_outside(struct slice input)
{
    AUTO_FREE char *text = copy_bytes(input.bytes, input.length);
    return (strcasestr(text, "include") || strstr(text, "env_file")) && strpbrk(text, "/\\%~");
}

/* What loads must also load from the text that the state directory keeps. */
static void load(const char *name, struct slice input)
{
    AUTO_FREE char *path = input_file(name, input);
    AUTO_JSON json_t *origin = json_pack("{ss}", "file", path);
    AUTO_FREE char *error = NULL;
    struct config *config = config_load(origin, &error);
    INSIST(config || error);
    if (!config)
        return;
    for (size_t i = 0; i < config->app_count; i++) {
        struct settings *again = settings_parse(config->apps[i]->text, &error);
        INSIST(again && same_string(again->text, config->apps[i]->text));
        settings_drop(again);
    }
    config_free(config);
}

static void import(const char *name, struct slice input)
{
    AUTO_FREE char *path = input_file(name, input);
    AUTO_FREE char *error = NULL;
    AUTO_JSON json_t *notes = json_object();
    AUTO_FREE char *config = import_file(path, notes, &error);
    INSIST(config || error);
}

void fuzz_config(struct slice input)
{
    if (!may_lead_outside(input))
        load("molt.conf", input);
}

void fuzz_procfile(struct slice input)
{
    load("Procfile", input);
    import("Procfile", input);
}

void fuzz_supervisord(struct slice input)
{
    if (!may_lead_outside(input))
        import("supervisord.conf", input);
}

void fuzz_dotenv(struct slice input)
{
    AUTO_FREE char *path = input_file("variables", input);
    AUTO_FREE char *error = NULL;
    AUTO_STRINGS struct strings variables = {0};
    INSIST(dotenv_read(path, &variables, &error) || error);
    EACH_STRING (variable, &variables)
        INSIST(strchr(variable, '='));
}
