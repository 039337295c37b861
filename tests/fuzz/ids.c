/* Whatever parses as an id prints as text that parses to the same id, and makes a key that decodes to it. */
#include "records/ids.h"
#include "store/key.h"
#include "tests/fuzz/fuzz.h"

static const ProtobufCMessageDescriptor *const types[] = {
    &yarn__application_id__descriptor, &yarn__application_attempt_id__descriptor,
    &yarn__container_id__descriptor,   &yarn__reservation_id__descriptor,
    &yarn__node_id__descriptor,
};

void fuzz_seeds(struct arena *arena)
{
    (void)arena;
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++) {
        struct record_id id = fuzz_sample_id(kind);
        fuzz_add_seed(bytes_of_text(RECORD_ID_SHOWN(&id)), bytes_of_text(id.plan.len > 0 ? "@root.plan" : ""));
    }
    fuzz_add_seed(bytes_of_text("container_e17_1700000000000_0007_02_000005"), (bytes){0});
    fuzz_add_seed(bytes_of_text("host.example:8041"), (bytes){0});
}

static void check_record_id(bytes text, bytes plan)
{
    struct record_id id, again;
    struct bobbin_error error;
    struct key key;
    if (record_id_parse(text, plan, &id, &error) != BOBBIN_OK)
        return;
    REQUIRE(record_id_parse(bytes_of_text(RECORD_ID_SHOWN(&id)), plan, &again, &error) == BOBBIN_OK);
    REQUIRE(record_id_compare(&id, &again) == 0);
    again = key_decode(key_encode(&id, &key));
    REQUIRE(record_id_compare(&id, &again) == 0 && bytes_equal(again.plan, plan));
}

void fuzz_one(bytes input, struct arena *arena)
{
    const uint8_t *at = memchr(input.data, '@', input.len);
    size_t length = at == NULL ? input.len : (size_t)(at - input.data);
    check_record_id(bytes_of(input.data, length), at == NULL ? (bytes){0} : bytes_of(at + 1, input.len - length - 1));
    REQUIRE(strlen(KEY_SHOWN(input)) > 0);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        ProtobufCMessage *id = id_parse(arena, types[i], input);
        REQUIRE(id == NULL || id_parse(arena, types[i], id_print(arena, id)) != NULL);
    }
}
