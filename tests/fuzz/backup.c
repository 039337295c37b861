/* A backup file, which must give a sound store or none. The first byte says whether the rest is the whole file, or a
 * block of so many rows that gets true checksums, which no mutation would find. */
#include "store/backup/backup.h"
#include "store/key.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static void show_nothing(const char *step, uint64_t done, uint64_t total)
{
    (void)step;
    (void)done;
    (void)total;
}

/* An unknown field packs as the bytes that it was given, so the first byte can stand in for its tag. */
static void wrap(FILE *file, uint64_t rows, bytes block)
{
    struct bobbin_error error;
    struct backup_writer writer = {.blocks = {.file = file, .name = "input"}};
    struct snapshot_facts facts = {.rows = rows, .quota_bytes = 1 << 20, .journal_bytes = STORE_JOURNAL_MIN};
    ProtobufCMessageUnknownField rest = {block.data[0] >> 3, block.data[0] & 7, block.len - 1, block.data + 1};
    Backup__Rows message = BACKUP__ROWS__INIT;
    message.base.unknown_fields = &rest;
    message.base.n_unknown_fields = 1;
    REQUIRE(backup_begin(&writer, facts, 1, &error) == BOBBIN_OK);
    REQUIRE(blocks_write(&writer.blocks, &message.base, &error) == BOBBIN_OK &&
            backup_end(&writer, &error) == BOBBIN_OK);
    backup_writer_free(&writer);
}

static FILE *new_file(void)
{
    return must(fdopen(memfd_create("input", 0), "w+b"));
}

static bytes sample_block(enum bobbin_kind kind, bool set_aside, struct arena *arena)
{
    struct record_id id = fuzz_sample_id(kind);
    Backup__Row row = BACKUP__ROW__INIT;
    row.key = key_encode(&id, ARENA_NEW(arena, struct key, {0}));
    row.value = sample_record(arena, &id);
    row.has_set_aside = row.set_aside = set_aside;
    Backup__Rows block = BACKUP__ROWS__INIT;
    ARENA_APPEND(arena, block.rows, block.n_rows, &row);
    return arena_pack(arena, &block.base);
}

void fuzz_seeds(struct arena *arena)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++)
        fuzz_add_seed(bytes_of_text("\x01"), sample_block(kind, false, arena));
    fuzz_add_seed(bytes_of_text("\x01"), sample_block(BOBBIN_ATTEMPT, true, arena));
    uint8_t whole[8192];
    FILE *file = new_file();
    wrap(file, 1, sample_block(BOBBIN_EPOCH, false, arena));
    rewind(file);
    fuzz_add_seed(bytes_of("", 1), bytes_of(whole, fread(whole, 1, sizeof whole, file)));
    fclose(file);
}

static enum bobbin_code check_record(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    return record_check(id, value, context, &(struct record_facts){0}, error);
}

void fuzz_one(bytes input, struct arena *arena)
{
    if (input.len < 2)
        return;
    struct bobbin_error error;
    struct restoration restoration = {new_file(), "input", "data", .now_ms = 1, .progress = show_nothing};
    bytes rest = bytes_of(input.data + 1, input.len - 1);
    if (input.data[0] == 0)
        REQUIRE(fwrite(rest.data, rest.len, 1, restoration.file) == 1);
    else
        wrap(restoration.file, input.data[0], rest);
    rewind(restoration.file);
    enum bobbin_code code = backup_restore(&restoration, &error);
    fclose(restoration.file);

    struct store *store;
    REQUIRE((store_open("data", &store, &error) == BOBBIN_OK) == (code == BOBBIN_OK));
    if (code != BOBBIN_OK)
        return;
    struct store_visitor visitor = {check_record, arena};
    REQUIRE(store_load(store, BOBBIN_ANY_KIND, &(bytes){0}, arena, visitor, &error) == BOBBIN_OK);
    REQUIRE(store_close(store, &error) == BOBBIN_OK && unlink("data/data.mdb") == 0 && unlink("data/journal") == 0);
}
