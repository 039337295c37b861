#include "tools/migrate/line.h"

#include "records/base64.h"
#include "records/json.h"
#include "records/message_json.h"

#include <stdlib.h>

#define RAW "raw"
#define RECORDS_IN_FILE "records_in_file"

enum { READABLE_MAX = 1 << 20 }; /* As JSON, a larger record could take many times its size. */

static json_t *bare_object(const struct record_id *id)
{
    json_t *object = must(json_pack("{ss}", "id", RECORD_ID_SHOWN(id)));
    if (id->plan.len > 0)
        json_object_set_new(object, "plan", json_stringn((const char *)id->plan.data, id->plan.len));
    return object;
}

static json_t *readable_object(const struct line *line)
{
    json_t *object;
    if (line->value.len > READABLE_MAX ||
        record_to_json(&line->id, line->value, true, &object, &(struct bobbin_error){0}) != BOBBIN_OK)
        return bare_object(&line->id);
    return object;
}

static bool says_it_all(json_t *object, const struct line *line, struct arena *arena)
{
    struct record_id id = line->id;
    bytes again;
    return record_from_json(object, &id, true, arena, &again, &(struct bobbin_error){0}) == BOBBIN_OK &&
           bytes_equal(again, line->value);
}

bytes line_print(const struct line *line, struct arena *arena)
{
    json_t *object = readable_object(line);
    if (!says_it_all(object, line, arena))
        json_object_set_new(object, RAW, json_string_nocheck(base64_encode(arena, line->value)));
    if (line->records_in_file > 0)
        json_object_set_new(object, RECORDS_IN_FILE, json_integer((json_int_t)line->records_in_file));
    char *dumped = must(json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII));
    size_t length = strlen(dumped);
    dumped[length] = '\n';
    bytes text = arena_bytes(arena, bytes_of(dumped, length + 1));
    free(dumped);
    json_decref(object);
    return text;
}

/* The key as it is spelled there, or else `name`. */
static const char *key_for(json_t *object, const char *name)
{
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        if (json_key_is(bytes_of(json_object_iter_key(at), json_object_iter_key_len(at)), name))
            return json_object_iter_key(at);
    }
    return name;
}

static bytes text_at(json_t *object, const char *name, struct arena *arena)
{
    const json_t *value = json_object_get(object, key_for(object, name));
    return json_is_string(value) ? arena_bytes(arena, json_string_bytes(value)) : (bytes){0};
}

static json_t *only_fields(json_t *object)
{
    static const char *const others[] = {"id", "plan", RAW};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        json_object_del(object, key_for(object, others[i]));
    return object;
}

/* The bytes count, so a change to the fields beside them would be lost without a word. */
static enum bobbin_code read_raw(json_t *object, bytes encoded, struct arena *arena, struct line *out,
                                 struct bobbin_error *error)
{
    if (!base64_decode(arena, encoded, &out->value))
        return error_set(error, BOBBIN_MALFORMED, RAW ": expected base64");
    json_t *expected = readable_object(out);
    bool agree = json_object_size(only_fields(object)) == 0 || json_equal(object, only_fields(expected));
    json_decref(expected);
    return agree ? BOBBIN_OK
                 : error_set(error, BOBBIN_MALFORMED, "its fields differ from \"" RAW "\". Remove one or the other");
}

static enum bobbin_code read_object(json_t *object, struct arena *arena, struct line *out, struct bobbin_error *error)
{
    const char *count_key = key_for(object, RECORDS_IN_FILE);
    json_int_t count = json_integer_value(json_object_get(object, count_key));
    out->records_in_file = count > 0 ? (uint64_t)count : 0;
    json_object_del(object, count_key);

    struct record_id id;
    bytes name = text_at(object, "id", arena), raw = text_at(object, RAW, arena);
    if (name.len == 0)
        return error_set(error, BOBBIN_MALFORMED, "expected an object with an \"id\"");
    if (record_id_parse(name, text_at(object, "plan", arena), &id, error) != BOBBIN_OK)
        return error_code(error);
    out->id = id;
    return raw.len > 0 ? read_raw(object, raw, arena, out, error)
                       : record_from_json(object, &id, true, arena, &out->value, error);
}

enum bobbin_code line_parse(bytes text, int number, struct arena *arena, struct line *out, struct bobbin_error *error)
{
    *out = (struct line){0};
    json_error_t mistake;
    json_t *object = json_loadb((const char *)text.data, text.len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &mistake);
    if (object == NULL) {
        json_syntax_error(&mistake, number, "", error);
        return error->code = BOBBIN_UNSUPPORTED;
    }
    enum bobbin_code code = read_object(object, arena, out, error);
    json_decref(object);
    return code == BOBBIN_OK ? code : error_prefix(error, "line %d", number);
}
