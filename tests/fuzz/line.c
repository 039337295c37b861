/* A line of an export, or a byte for the kind and then a record. Either way the record's line gives back its bytes. */
#include "tools/migrate/line.h"
#include "tests/fuzz/fuzz.h"

void fuzz_seeds(struct arena *arena)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++) {
        struct line line = {.id = fuzz_sample_id(kind), .records_in_file = kind % 2};
        line.value = sample_record(arena, &line.id);
        fuzz_add_seed(line_print(&line, arena), (bytes){0});
        fuzz_add_seed(bytes_of(&(uint8_t){kind}, 1), line.value);
    }
    fuzz_add_seed(bytes_of_text("{\"id\":\"epoch\",\"epoch\":\"2\",\"raw\":\"CAEIAg==\"}"), (bytes){0});
}

void fuzz_one(bytes input, struct arena *arena)
{
    struct line line, again;
    struct bobbin_error error;
    if (input.len > 0 && input.data[0] >= BOBBIN_APP && input.data[0] < BOBBIN_KINDS)
        line = (struct line){.id = fuzz_sample_id(input.data[0]), .value = bytes_of(input.data + 1, input.len - 1)};
    else if (line_parse(input, 1, arena, &line, &error) != BOBBIN_OK)
        return;
    if (record_check(&line.id, line.value, arena, &(struct record_facts){0}, &error) != BOBBIN_OK)
        return;
    REQUIRE(line_parse(line_print(&line, arena), 1, arena, &again, &error) == BOBBIN_OK);
    REQUIRE(record_id_compare(&line.id, &again.id) == 0 && bytes_equal(line.id.plan, again.id.plan));
    REQUIRE(bytes_equal(line.value, again.value) && line.records_in_file == again.records_in_file);
}
