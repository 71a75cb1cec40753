#include "base/fields.h"

void fields_save(struct buffer *out, const struct saved_field *fields, const void *object)
{
    for (const struct saved_field *field = fields; field->key; field++) {
        const void *member = (const char *)object + field->offset;
        if (field->type == FIELD_FLAG && *(const bool *)member)
            add_flag_member(out, field->key, true);
        else if (field->type == FIELD_INT && *(const int *)member)
            add_number_member(out, field->key, *(const int *)member);
        else if (field->type == FIELD_LONG && *(const int64_t *)member)
            add_number_member(out, field->key, *(const int64_t *)member);
        else if (field->type == FIELD_TEXT && *(char *const *)member)
            add_text_member(out, field->key, *(char *const *)member);
    }
}

void fields_load(const json_t *saved, const struct saved_field *fields, void *object)
{
    for (const struct saved_field *field = fields; field->key; field++) {
        void *member = (char *)object + field->offset;
        if (field->type == FIELD_FLAG)
            *(bool *)member = flag_member(saved, field->key);
        else if (field->type == FIELD_INT)
            *(int *)member = (int)integer_member(saved, field->key);
        else if (field->type == FIELD_LONG)
            *(int64_t *)member = integer_member(saved, field->key);
        else
            replace_string(member, string_member(saved, field->key));
    }
}
