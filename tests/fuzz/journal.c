/* A journal, which must replay or be reported as damaged. The first byte says whether the rest is the body of a frame
 * with true checksums, which no mutation would find, or raw bytes laid over such a frame. */
#include "base/file.h"
#include "store/internal.h"
#include "tests/fuzz/fuzz.h"

static bytes sample_frame(enum bobbin_kind kind, struct arena *arena)
{
    struct record_id id = fuzz_sample_id(kind);
    Store__Change *changes[] = {NULL, store_prepare_remove(&id, arena)};
    REQUIRE(store_prepare_put(&id, sample_record(arena, &id), false, arena, changes, &(struct bobbin_error){0}) ==
            BOBBIN_OK);
    Store__Frame frame = STORE__FRAME__INIT;
    for (Store__Entry__Kind step = STORE__ENTRY__KIND__ENROL; step <= STORE__ENTRY__KIND__WRITE; step++) {
        Store__Entry *entry = ARENA_NEW(arena, Store__Entry, STORE__ENTRY__INIT);
        entry->kind = step;
        entry->client = 1;
        entry->sequence = step;
        entry->holder = step == STORE__ENTRY__KIND__CLAIM && kind % 2 == 0 ? "holder" : NULL;
        entry->changes = changes;
        entry->n_changes = step == STORE__ENTRY__KIND__WRITE ? 1 + kind % 3 / 2 : 0;
        if (step != STORE__ENTRY__KIND__CLAIM || entry->holder != NULL)
            ARENA_APPEND(arena, frame.entries, frame.n_entries, entry);
    }
    return arena_pack(arena, &frame.base);
}

void fuzz_seeds(struct arena *arena)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++)
        fuzz_add_seed(bytes_of("", 1), sample_frame(kind, arena));
    fuzz_add_seed(bytes_of_text("\x01\x10"), bytes_of_text("damage"));
}

/* An unknown field packs as the bytes that it was given, so the first byte can stand in for its tag. */
static void append(struct store *store, bytes body)
{
    struct bobbin_error error;
    Store__Frame frame = STORE__FRAME__INIT;
    ProtobufCMessageUnknownField rest = {body.data[0] >> 3, body.data[0] & 7, body.len - 1, body.data + 1};
    frame.base.unknown_fields = &rest;
    frame.base.n_unknown_fields = 1;
    REQUIRE(journal_append(&store->journal, ++store->state->position, &frame.base, &error) == BOBBIN_OK);
    REQUIRE(journal_flush(&store->journal, store->state->position, &error) == BOBBIN_OK);
}

static enum bobbin_code count_record(void *count, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    (void)value;
    (void)error;
    REQUIRE(id->kind != BOBBIN_ANY_KIND && strlen(RECORD_ID_SHOWN(id)) > 0);
    ++*(size_t *)count;
    return BOBBIN_OK;
}

void fuzz_one(bytes input, struct arena *arena)
{
    if (input.len < 3)
        return;
    bool raw = input.data[0] % 2 == 1;
    const char *directory = fuzz_new_store();
    struct bobbin_error error;
    struct store *store;
    REQUIRE(store_open(directory, &store, &error) == BOBBIN_OK);
    append(store, raw ? sample_frame(BOBBIN_APP, arena) : bytes_of(input.data + 1, input.len - 1));
    if (raw)
        REQUIRE(file_write_at(store->journal.fd, bytes_of(input.data + 2, input.len - 2), input.data[1] * 64));
    store_fail_on(store, error_set(&error, BOBBIN_FAILED, "killed"), &error);
    store_close(store, &error);

    enum bobbin_code code = store_open(directory, &store, &error);
    REQUIRE(code == BOBBIN_OK || code == BOBBIN_DAMAGED);
    if (code != BOBBIN_OK)
        return;
    size_t count = 0;
    struct store_visitor visitor = {count_record, &count};
    REQUIRE(store_load(store, BOBBIN_ANY_KIND, &(bytes){0}, arena, visitor, &error) == BOBBIN_OK);
    REQUIRE(!raw || count == 1);
    REQUIRE(store_load_live(store, visitor, &error) == BOBBIN_OK && store_close(store, &error) == BOBBIN_OK);
}
