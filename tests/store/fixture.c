#include "tests/store/fixture.h"

#include <stdio.h>
#include <stdlib.h>

enum { CLIENT = 77 };

struct store *store;
const char *store_directory;

static uint64_t sequence;

enum bobbin_code open_store(void)
{
    return store_open(store_directory, &store, &last_error);
}

void close_store(void)
{
    ASSERT_OK(store_close(store, &last_error));
    store = NULL;
}

void reopen_store(void)
{
    close_store();
    ASSERT_OK(open_store());
}

void kill_store(void)
{
    const char *tables = scratch_path("store/data.mdb"), *journal = scratch_path("store/journal");
    bytes tables_then = scratch_read(tables), journal_then = scratch_read(journal);
    close_store();
    scratch_write(tables, tables_then);
    scratch_write(journal, journal_then);
}

void store_set_up(void)
{
    store_directory = scratch_path("store");
    ASSERT_OK(store_init(store_directory, TEST_JOURNAL_BYTES, &last_error));
    ASSERT_OK(open_store());
    ASSERT_OK(store_configure(store, (struct store_settings){.reserve_bytes = TEST_RESERVE_BYTES}, &last_error));
    ASSERT_OK(submit(new_entry(STORE__ENTRY__KIND__ENROL, 0)));
}

void store_tear_down(void)
{
    store_close(store, &last_error);
    scratch_remove();
}

Store__Change *put_value(const char *id, bytes value)
{
    struct record_id parsed = id_of(id);
    Store__Change *change;
    ASSERT_OK(store_prepare_put(&parsed, value, false, &scratch_arena, &change, &last_error));
    return change;
}

Store__Change *put_sample(const char *id)
{
    struct record_id parsed = id_of(id);
    return put_value(id, sample_record(&scratch_arena, &parsed));
}

Store__Change *put_app(const char *id, bool live, size_t padding)
{
    struct record_id parsed = id_of(id);
    return put_value(id, sample_app(&scratch_arena, &parsed, live, padding));
}

Store__Change *removal(const char *id)
{
    struct record_id parsed = id_of(id);
    return store_prepare_remove(&parsed, &scratch_arena);
}

Store__Entry *new_entry(Store__Entry__Kind kind, uint64_t generation)
{
    Store__Entry *entry = ARENA_NEW(&scratch_arena, Store__Entry, STORE__ENTRY__INIT);
    entry->kind = kind;
    entry->client = CLIENT;
    entry->sequence = sequence++;
    entry->generation = generation;
    return entry;
}

Store__Entry *batch_entry(uint64_t generation, Store__Change **changes, size_t count)
{
    Store__Entry *entry = new_entry(STORE__ENTRY__KIND__WRITE, generation);
    entry->changes = arena_copy(&scratch_arena, changes, count * sizeof *changes);
    entry->n_changes = count;
    return entry;
}

enum bobbin_code submit(Store__Entry *entry)
{
    struct store_answer answer;
    ASSERT_OK(store_write(store, &entry, 1, &answer, &last_error));
    last_error = answer.result;
    return answer.result.code;
}

uint64_t claim_store(const char *name)
{
    Store__Entry *entry = new_entry(STORE__ENTRY__KIND__CLAIM, 0);
    entry->holder = (char *)name;
    ASSERT_OK(submit(entry));
    return store_claim(store).generation;
}

static enum bobbin_code keep_value(void *out, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    (void)id;
    (void)error;
    *(bytes *)out = bytes_of(arena_copy(&scratch_arena, value.data, value.len), value.len);
    return BOBBIN_OK;
}

enum bobbin_code get_value(const char *id, bytes *out)
{
    struct record_id parsed = id_of(id);
    return store_get(store, &parsed, (struct store_visitor){keep_value, out}, &last_error);
}

static enum bobbin_code keep_id(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    (void)value;
    (void)error;
    struct store_findings *ids = context;
    ARENA_APPEND(&scratch_arena, ids->lines, ids->count,
                 arena_printf(&scratch_arena, "%s%s%s", RECORD_ID_SHOWN(id), id->plan.len > 0 ? "@" : "",
                              arena_text(&scratch_arena, id->plan)));
    return BOBBIN_OK;
}

static const char *joined(struct store_findings parts, const char *separator)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    for (size_t i = 0; i < parts.count; i++)
        fprintf(stream, "%s%s", i == 0 ? "" : separator, parts.lines[i]);
    fclose(stream);
    const char *copy = arena_text(&scratch_arena, bytes_of(text, size));
    free(text);
    return copy;
}

enum bobbin_code load_ids(enum bobbin_kind kind, const char **out)
{
    struct store_findings ids = {0};
    bytes cursor = {0};
    enum bobbin_code code;
    do
        code = store_load(store, kind, &cursor, &scratch_arena, (struct store_visitor){keep_id, &ids}, &last_error);
    while (code == BOBBIN_OK && cursor.len > 0);
    *out = joined(ids, " ");
    return code;
}

const char *loaded(enum bobbin_kind kind)
{
    const char *ids;
    ASSERT_OK(load_ids(kind, &ids));
    return ids;
}

const char *loaded_live(void)
{
    struct store_findings ids = {0};
    ASSERT_OK(store_load_live(store, (struct store_visitor){keep_id, &ids}, &last_error));
    return joined(ids, " ");
}

const char *alarms(void)
{
    struct store_findings found = {0};
    store_alarms(store, &scratch_arena, &found);
    return joined(found, "\n");
}

const char *problems(void)
{
    struct store_verification found = {0};
    bytes cursor = {0};
    do
        ASSERT_OK(store_verify(store, &cursor, &scratch_arena, &found, &last_error));
    while (cursor.len > 0);
    return joined(found.problems, "\n");
}
