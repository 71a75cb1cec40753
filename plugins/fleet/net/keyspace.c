/* etcd's keys and transactions. */
#include "plugins/fleet/net/net.h"

static void add_base64(struct buffer *request, const char *name, const char *bytes)
{
    size_t size = sodium_base64_encoded_len(strlen(bytes), sodium_base64_VARIANT_ORIGINAL);
    AUTO_FREE char *text = allocate(size, 1);
    sodium_bin2base64(text, size, (const unsigned char *)bytes, strlen(bytes),
                      sodium_base64_VARIANT_ORIGINAL);
    add_text_member(request, name, text);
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

static void add_key(struct buffer *request, const char *key)
{
    AUTO_FREE char *whole = format("%s/%s", cluster.prefix, key);
    add_base64(request, "key", whole);
}

void add_span_members(struct buffer *request, const char *span)
{
    add_key(request, span);
    AUTO_FREE char *end = format("%s/%s", cluster.prefix, span);
    if (!has_suffix(end, "/"))
        return;
    end[strlen(end) - 1]++;
    add_base64(request, "range_end", end);
}

/* The text of a transaction, up to the members of its operation. */
static struct buffer begin(const struct etcd_transaction *transaction, const char *operation)
{
    struct buffer request = new_object();
    open_array(&request, "compare");
    for (size_t i = 0; i < COUNT(transaction->only_if) && transaction->only_if[i].key; i++) {
        const struct etcd_condition *condition = &transaction->only_if[i];
        bool created = condition->kind == CREATED_AT;
        open_object(&request, NULL);
        add_key(&request, condition->key);
        add_text_member(&request, "target", created ? "CREATE" : "MOD");
        add_etcd_number(&request, created ? "create_revision" : "mod_revision",
                        condition->revision);
        close_object(&request);
    }
    close_array(&request);
    open_array(&request, "success");
    open_object(&request, NULL);
    open_object(&request, operation);
    return request;
}

static bool commit(struct etcd_transaction *transaction, struct buffer *request, char **error)
{
    close_object(request);
    close_object(request);
    close_array(request);
    close_object(request);
    AUTO_JSON json_t *answer = etcd_call("kv/txn", request->bytes, ETCD_TIMEOUT, error);
    const json_t *response = json_array_get(json_object_get(answer, "responses"), 0);
    transaction->succeeded = flag_member(answer, "succeeded");
    transaction->revision = etcd_number(json_object_get(answer, "header"), "revision");
    transaction->pairs =
        json_incref(json_object_get(json_object_get(response, "response_range"), "kvs"));
    return answer != NULL;
}

bool etcd_read(struct etcd_transaction *transaction, const char *span, char **error)
{
    AUTO_BUFFER struct buffer request = begin(transaction, "request_range");
    add_span_members(&request, span);
    return commit(transaction, &request, error);
}

bool etcd_read_older(struct etcd_transaction *transaction, const char *span, int64_t revision,
                     int64_t count, char **error)
{
    AUTO_BUFFER struct buffer request = begin(transaction, "request_range");
    add_span_members(&request, span);
    add_etcd_number(&request, "limit", count);
    add_etcd_number(&request, "max_create_revision", revision - 1);
    add_text_member(&request, "sort_target", "CREATE");
    add_text_member(&request, "sort_order", "DESCEND");
    add_flag_member(&request, "keys_only", true);
    return commit(transaction, &request, error);
}

bool etcd_put(struct etcd_transaction *transaction, const char *key, const char *value,
              int64_t lease, char **error)
{
    AUTO_BUFFER struct buffer request = begin(transaction, "request_put");
    add_key(&request, key);
    add_base64(&request, "value", value);
    add_etcd_number(&request, "lease", lease);
    return commit(transaction, &request, error);
}

bool etcd_delete(struct etcd_transaction *transaction, const char *key, char **error)
{
    AUTO_BUFFER struct buffer request = begin(transaction, "request_delete_range");
    add_key(&request, key);
    return commit(transaction, &request, error);
}

void transaction_free(struct etcd_transaction *transaction)
{
    json_decref(take_pointer(&transaction->pairs));
}

char *pair_key(const json_t *pair)
{
    AUTO_FREE char *whole = decode(string_member(pair, "key"));
    const char *rest = after_prefix(whole, cluster.prefix);
    return format("%s", rest && *rest ? rest + 1 : "");
}

json_t *pair_value(const json_t *pair)
{
    AUTO_FREE char *text = decode(string_member(pair, "value"));
    json_t *value = json_loads(text, 0, NULL);
    return value ? value : json_null();
}

void add_etcd_number(struct buffer *request, const char *name, int64_t number)
{
    AUTO_FREE char *digits = format("%jd", (intmax_t)number);
    add_text_member(request, name, digits);
}

int64_t etcd_number(const json_t *object, const char *name)
{
    const char *digits = string_member(object, name);
    return digits ? strtoll(digits, NULL, 10) : 0;
}
