#include "records/json.h"

#include "base/text.h"
#include "records/codec.h"
#include "records/message_json.h"
#include "records/own_id.h"

static json_t *write_record(const struct record_id *id, const ProtobufCMessage *record, bool show_secrets,
                            struct arena *scratch)
{
    json_t *object = must(json_pack("{ss}", "id", RECORD_ID_SHOWN(id)));
    if (id->plan.len > 0)
        json_object_set_new(object, "plan", json_stringn((const char *)id->plan.data, id->plan.len));
    json_object_update_new(object, message_to_json(record, show_secrets, scratch));
    return object;
}

enum bobbin_code record_to_json(const struct record_id *id, bytes value, bool show_secrets, json_t **out,
                                struct bobbin_error *error)
{
    struct arena scratch = {0};
    ProtobufCMessage *record;
    enum bobbin_code code = record_unpack(id->kind, value, &scratch, &record, error);
    if (code == BOBBIN_OK)
        *out = write_record(id, record, show_secrets, &scratch);
    arena_free(&scratch);
    return code == BOBBIN_OK ? code : error_prefix(error, "%s", RECORD_ID_SHOWN(id));
}

/* Moves a string that is not a field of the record out of `fields`. Leaves *out without data if there is none. */
static enum bobbin_code take_string(json_t *fields, const char *name, struct arena *arena, bytes *out,
                                    struct bobbin_error *error)
{
    *out = (bytes){0};
    for (void *at = json_object_iter(fields), *next; at != NULL; at = next) {
        next = json_object_iter_next(fields, at);
        const json_t *value = json_object_iter_value(at);
        if (!json_key_is(bytes_of(json_object_iter_key(at), json_object_iter_key_len(at)), name))
            continue;
        if (out->data != NULL)
            return error_set(error, BOBBIN_MALFORMED, "%s: is given twice", name);
        if (json_is_string(value))
            *out = bytes_of(arena_text(arena, json_string_bytes(value)), json_string_length(value));
        else if (!json_is_null(value))
            return error_set(error, BOBBIN_MALFORMED, "%s: expected a string", name);
        json_object_del(fields, json_object_iter_key(at));
    }
    return BOBBIN_OK;
}

static enum bobbin_code take_plan(json_t *fields, struct record_id *id, struct arena *arena, struct bobbin_error *error)
{
    bytes plan;
    if (take_string(fields, "plan", arena, &plan, error) != BOBBIN_OK)
        return error_code(error);
    if (plan.len > 0 && id->plan.len > 0 && !bytes_equal(plan, id->plan))
        return error_set(error, BOBBIN_MALFORMED, "plan: is \"%s\", but \"%s\" was asked for", TEXT_SHOWN(plan),
                         TEXT_SHOWN(id->plan));
    if (plan.len > 0)
        id->plan = plan;
    return BOBBIN_OK;
}

static enum bobbin_code take_id(json_t *fields, struct record_id *id, bool *has_id, struct arena *arena,
                                struct bobbin_error *error)
{
    bytes text;
    struct record_id given;
    if (take_string(fields, "id", arena, &text, error) != BOBBIN_OK)
        return error_code(error);
    if (text.data == NULL)
        return BOBBIN_OK;
    if (record_id_parse(text, (bytes){0}, &given, error) != BOBBIN_OK)
        return error_prefix(error, "id");
    if (given.kind != id->kind)
        return error_set(error, BOBBIN_MALFORMED, "id: %s is of kind %s, not %s", RECORD_ID_SHOWN(&given),
                         record_kind_name(given.kind), record_kind_name(id->kind));
    if (*has_id && record_id_compare(&given, id) != 0)
        return error_set(error, BOBBIN_MALFORMED, "id: is %s, but %s was asked for", RECORD_ID_SHOWN(&given),
                         RECORD_ID_SHOWN(id));
    given.plan = id->plan;
    *id = given;
    *has_id = true;
    return BOBBIN_OK;
}

static enum bobbin_code adopt_own_id(const ProtobufCMessage *record, struct record_id *id, struct bobbin_error *error)
{
    struct record_id own;
    if (!own_id_get(id->kind, record, &own))
        return error_set(error, BOBBIN_MALFORMED, "id: is missing, and the %s holds none", record_kind_name(id->kind));
    own.plan = id->plan;
    *id = own;
    return BOBBIN_OK;
}

static enum bobbin_code read_record(json_t *fields, struct record_id *id, bool has_id, struct arena *arena,
                                    bytes *value, struct bobbin_error *error)
{
    ProtobufCMessage *record;
    if (take_plan(fields, id, arena, error) != BOBBIN_OK || take_id(fields, id, &has_id, arena, error) != BOBBIN_OK ||
        message_from_json(record_type(id->kind), fields, arena, &record, error) != BOBBIN_OK)
        return error_code(error);
    if ((!has_id && adopt_own_id(record, id, error) != BOBBIN_OK) || record_plan_check(id, error) != BOBBIN_OK)
        return error_code(error);
    own_id_supply(id, record, arena);
    *value = record_pack(id->kind, record, arena);
    return record_check(id, *value, arena, &(struct record_facts){0}, error);
}

enum bobbin_code record_from_json(json_t *object, struct record_id *id, bool has_id, struct arena *arena, bytes *value,
                                  struct bobbin_error *error)
{
    if (record_type(id->kind) == NULL)
        return error_set(error, BOBBIN_MALFORMED, "the kind of the record is not given");
    if (!json_is_object(object))
        return error_set(error, BOBBIN_MALFORMED, "a record must be a JSON object");
    json_t *fields = must(json_copy(object));
    enum bobbin_code code = read_record(fields, id, has_id, arena, value, error);
    json_decref(fields);
    return code;
}
