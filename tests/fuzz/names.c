/* A byte for the layout, then a path in one of Hadoop's stores. A record that it names is found again at its own. */
#include "tools/migrate/names.h"
#include "tests/fuzz/fuzz.h"

void fuzz_seeds(struct arena *arena)
{
    (void)arena;
    for (enum layout layout = 0; layout < LAYOUTS; layout++) {
        for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++) {
            struct record_id id = fuzz_sample_id(kind);
            fuzz_add_seed(bytes_of(&(uint8_t){layout}, 1), bytes_of_text(NAME_OF(layout, &id)));
        }
    }
}

void fuzz_one(bytes input, struct arena *arena)
{
    (void)arena;
    struct record_id id, again;
    struct bobbin_error error;
    enum layout layout = input.len == 0 ? 0 : input.data[0] % LAYOUTS;
    if (input.len == 0 || name_parse(layout, bytes_of(input.data + 1, input.len - 1), &id, &error) != BOBBIN_OK)
        return;
    const char *path = NAME_OF(layout, &id);
    REQUIRE(name_parse(layout, bytes_of_text(path), &again, &error) == BOBBIN_OK);
    REQUIRE(record_id_compare(&id, &again) == 0 && bytes_equal(id.plan, again.plan));
}
