#include "supervisor/wiring/fields.h"

#include "supervisor/wiring/apps.h"

#define TYPE_OF(member)                                                                            \
    _Generic(member, bool: FIELD_FLAG, char *: FIELD_TEXT, int: FIELD_INT, unsigned: FIELD_INT,    \
             int64_t: FIELD_LONG, uint64_t: FIELD_LONG)
#define FIELD(type, member)                                                                        \
    {                                                                                              \
#member, offsetof(struct type, member), TYPE_OF(((struct type *)NULL)->member)             \
    }

const struct field app_fields[] = {
    FIELD(app, wanted),       FIELD(app, dormant),       FIELD(app, ending),
    FIELD(app, exit_status),  FIELD(app, wish.made),     FIELD(app, wish.cause),
    FIELD(app, wish.insist),  FIELD(app, wish.force),    FIELD(app, taking.made),
    FIELD(app, taking.cause), FIELD(app, taking.insist), FIELD(app, taking.force),
    FIELD(app, has_ports),    FIELD(app, paused),        FIELD(app, used_at),
    FIELD(app, failures),     FIELD(app, restarts),      FIELD(app, reliefs),
    FIELD(app, retry_at),     FIELD(app, retry_newest),  FIELD(app, shortages),
    FIELD(app, redeploy_at),  FIELD(app, last_error),    FIELD(app, refusal),
    FIELD(app, untidy),       FIELD(app, unbooted),      {0},
};

const struct field app_io_fields[] = {
    FIELD(app_io, removed),
    FIELD(app_io, guest),
    FIELD(app_io, front),
    FIELD(app_io, half_deployed),
    FIELD(app_io, recycle_time),
    FIELD(app_io, recycled_time),
    {0},
};

const struct field generation_fields[] = {
    FIELD(generation, number),     FIELD(generation, cause),   FIELD(generation, stage),
    FIELD(generation, slot),       FIELD(generation, force),   FIELD(generation, checked),
    FIELD(generation, prepared),   FIELD(generation, served),  FIELD(generation, condemned),
    FIELD(generation, finished),   FIELD(generation, live_at), FIELD(generation, proven_at),
    FIELD(generation, recycle_at), FIELD(generation, why),     {0},
};

const struct field domain_fields[] = {
    FIELD(domain, id),       FIELD(domain, instance),     FIELD(domain, state),
    FIELD(domain, prepares), FIELD(domain, active),       FIELD(domain, launched_at),
    FIELD(domain, deadline), FIELD(domain, calls_served), {0},
};

const struct field supervisor_fields[] = {
    FIELD(supervisor, watch_config),  FIELD(supervisor, log_level),
    FIELD(supervisor, control_group), FIELD(supervisor, shutdown_timeout),
    FIELD(supervisor, exit_status),   {0},
};

static json_t *value_of(const struct field *field, const void *member)
{
    switch (field->type) {
    case FIELD_FLAG:
        return *(const bool *)member ? json_true() : NULL;
    case FIELD_INT:
        return *(const int *)member ? json_integer(*(const int *)member) : NULL;
    case FIELD_LONG:
        return *(const int64_t *)member ? json_integer(*(const int64_t *)member) : NULL;
    default:
        return *(char *const *)member ? json_text(*(char *const *)member) : NULL;
    }
}

void fields_save(json_t *saved, const struct field *fields, const void *object)
{
    for (const struct field *field = fields; field->name; field++)
        json_object_set_new_nocheck(saved, field->name,
                                    value_of(field, (const char *)object + field->offset));
}

void fields_load(const json_t *saved, const struct field *fields, void *object)
{
    for (const struct field *field = fields; field->name; field++) {
        void *member = (char *)object + field->offset;
        if (field->type == FIELD_FLAG)
            *(bool *)member = flag_member(saved, field->name);
        else if (field->type == FIELD_INT)
            *(int *)member = (int)integer_member(saved, field->name);
        else if (field->type == FIELD_LONG)
            *(int64_t *)member = integer_member(saved, field->name);
        else
            replace_string(member, string_member(saved, field->name));
    }
}
