#include "plugins/fleet/net/keyspace.h"

#include <sodium.h>
#include <string.h>

static const char *prefix;

void keyspace_use(const char *fleet_prefix)
{
    prefix = fleet_prefix;
}

static json_t *encode(const char *bytes, size_t length)
{
    size_t size = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);
    AUTO_FREE char *text = allocate(size, 1);
    return json_string(sodium_bin2base64(text, size, (const unsigned char *)bytes, length,
                                         sodium_base64_VARIANT_ORIGINAL));
}

static char *decode(const char *text)
{
    size_t length = text ? strlen(text) : 0;
    unsigned char *bytes = allocate(length + 1, 1);
    if (!text || sodium_base642bin(bytes, length, text, length, NULL, NULL, NULL,
                                   sodium_base64_VARIANT_ORIGINAL) != 0)
        *bytes = '\0';
    return (char *)bytes;
}

static json_t *whole_key(const char *key)
{
    AUTO_FREE char *whole = format("%s/%s", prefix, key);
    return encode(whole, strlen(whole));
}

json_t *span_of_key(const char *key)
{
    return json_pack("{so}", "key", whole_key(key));
}

json_t *span_below(const char *directory)
{
    AUTO_FREE char *end = format("%s/%s", prefix, directory);
    end[strlen(end) - 1]++;
    return json_pack("{soso}", "key", whole_key(directory), "range_end", encode(end, strlen(end)));
}

json_t *if_created_at(const char *key, int64_t revision)
{
    return json_pack("{sossso}", "key", whole_key(key), "target", "CREATE", "create_revision",
                     etcd_integer(revision));
}

json_t *if_modified_at(const char *key, int64_t revision)
{
    return json_pack("{sossso}", "key", whole_key(key), "target", "MOD", "mod_revision",
                     etcd_integer(revision));
}

json_t *do_put(const char *key, const json_t *value, int64_t lease)
{
    AUTO_FREE char *text = json_line(value);
    return json_pack("{s{sososo}}", "request_put", "key", whole_key(key), "value",
                     encode(text, strlen(text)), "lease", etcd_integer(lease));
}

json_t *do_delete(const char *key)
{
    return json_pack("{so}", "request_delete_range", span_of_key(key));
}

json_t *do_read(json_t *span)
{
    return json_pack("{so}", "request_range", span);
}

void outcome_free(struct outcome *outcome)
{
    json_decref(take_pointer(&outcome->pairs));
}

bool transact(json_t *condition, json_t *operation, struct outcome *outcome, char **error)
{
    json_t *conditions = json_is_array(condition) ? condition : json_pack("[o*]", condition);
    AUTO_JSON json_t *answer =
        etcd_call("kv/txn", json_pack("{sos[o]}", "compare", conditions, "success", operation),
                  ETCD_TIMEOUT, error);
    if (answer && outcome) {
        const json_t *response = json_array_get(json_object_get(answer, "responses"), 0);
        *outcome = (struct outcome){
            .succeeded = flag_member(answer, "succeeded"),
            .revision = etcd_number(json_object_get(answer, "header"), "revision"),
            .pairs =
                json_incref(json_object_get(json_object_get(response, "response_range"), "kvs")),
        };
    }
    return answer != NULL;
}

char *pair_key(const json_t *pair)
{
    AUTO_FREE char *whole = decode(string_member(pair, "key"));
    const char *rest = after_prefix(whole, prefix);
    return format("%s", rest && *rest ? rest + 1 : "");
}

json_t *pair_value(const json_t *pair)
{
    AUTO_FREE char *text = decode(string_member(pair, "value"));
    json_t *value = json_loads(text, 0, NULL);
    return value ? value : json_null();
}

json_t *etcd_integer(int64_t number)
{
    return json_sprintf("%jd", (intmax_t)number);
}

int64_t etcd_number(const json_t *object, const char *name)
{
    const char *digits = string_member(object, name);
    return digits ? strtoll(digits, NULL, 10) : 0;
}
