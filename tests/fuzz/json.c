/* A byte for the kind, then JSON. A record that is read from it comes back the same from its own JSON. */
#include "records/json.h"
#include "tests/fuzz/fuzz.h"

void fuzz_seeds(struct arena *arena)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++) {
        struct record_id id = fuzz_sample_id(kind);
        json_t *object;
        REQUIRE(record_to_json(&id, sample_record(arena, &id), true, &object, &(struct bobbin_error){0}) == BOBBIN_OK);
        char *text = json_dumps(object, JSON_COMPACT);
        fuzz_add_seed(bytes_of(&(uint8_t){kind - 1}, 1), bytes_of_text(text));
        free(text);
        json_decref(object);
    }
}

void fuzz_one(bytes input, struct arena *arena)
{
    if (input.len == 0)
        return;
    json_t *given = json_loadb((const char *)input.data + 1, input.len - 1, JSON_ALLOW_NUL, NULL), *shown;
    struct record_id id = {.kind = 1 + input.data[0] % (BOBBIN_KINDS - 1)}, again = id;
    struct bobbin_error error;
    bytes value, copy;
    if (given != NULL && record_from_json(given, &id, false, arena, &value, &error) == BOBBIN_OK &&
        record_check(&id, value, arena, &(struct record_facts){0}, &error) == BOBBIN_OK) {
        REQUIRE(record_to_json(&id, value, true, &shown, &error) == BOBBIN_OK);
        REQUIRE(record_from_json(shown, &again, false, arena, &copy, &error) == BOBBIN_OK);
        REQUIRE(record_id_compare(&id, &again) == 0 && bytes_equal(value, copy));
        json_decref(shown);
    }
    json_decref(given);
}
