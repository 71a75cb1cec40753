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
    FIELD(generation, number),     FIELD(generation, cause),
    FIELD(generation, stage),      FIELD(generation, slot),
    FIELD(generation, force),      FIELD(generation, checked),
    FIELD(generation, prepared),   FIELD(generation, served),
    FIELD(generation, condemned),  FIELD(generation, finished),
    FIELD(generation, live_at),    FIELD(generation, proven_at),
    FIELD(generation, recycle_at), FIELD(generation, why),
    FIELD(generation, done),       {0},
};

const struct field generation_io_fields[] = {
    FIELD(generation_io, version),
    FIELD(generation_io, loaded),
    FIELD(generation_io, shipped_data),
    {0},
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

void fields_save(struct buffer *out, const struct field *fields, const void *object)
{
    for (const struct field *field = fields; field->name; field++) {
        const void *member = (const char *)object + field->offset;
        if (field->type == FIELD_FLAG && *(const bool *)member)
            add_flag_member(out, field->name, true);
        else if (field->type == FIELD_INT && *(const int *)member)
            add_number_member(out, field->name, *(const int *)member);
        else if (field->type == FIELD_LONG && *(const int64_t *)member)
            add_number_member(out, field->name, *(const int64_t *)member);
        else if (field->type == FIELD_TEXT && *(char *const *)member)
            add_text_member(out, field->name, *(char *const *)member);
    }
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
