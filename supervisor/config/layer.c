#include "supervisor/config/layer.h"

#include <string.h>

/* A member that was written in short, as in health = "/", has its group's line. */
static unsigned line_of(const struct layer *layer, const char *key)
{
    AUTO_FREE char *group = copy_bytes(key, strcspn(key, "."));
    json_int_t line = integer_member(layer->lines, key);
    if (!line && json_object_get(layer->values, key))
        line = integer_member(layer->lines, group);
    return (unsigned)line;
}

bool layer_blame(const struct layer *layer, const struct fault *fault, char **error)
{
    if (!layer->file)
        return FAIL(error, "%s", fault->message);
    const char *name = string_member(layer->values, "name");
    AUTO_FREE char *message =
        name ? format("app \"%s\": %s", name, fault->message) : copy_string(fault->message);
    for (const struct layer *at = layer; at && fault->key; at = at->outer) {
        unsigned line = line_of(at, fault->key);
        if (line)
            return FAIL(error, "%s:%u: %s", at->file, line, message);
    }
    return FAIL(error, "%s:%u: %s", layer->file, layer->line, message);
}

void layer_free(struct layer *layer)
{
    json_decref(take_pointer(&layer->values));
    json_decref(take_pointer(&layer->lines));
}

void fault_free(struct fault *fault)
{
    free(fault->key);
    free(fault->message);
}
