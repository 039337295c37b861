/* A store's tables with patches laid over them. Each is a page, an offset within it (2 bytes) and the new byte. A
 * repair must refuse, or give a store that loads and whose records are all ones that were once written. */
#include "store/repair.h"
#include "base/file.h"
#include "store/internal.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

enum { PAGE = 4096, PATCH = 4, APPS = 12 };

static bytes original;
static struct arena kept;
static struct bobbin_error error;

static void put(struct store *store, struct record_id id, struct arena *arena)
{
    rows_put(store, key_encode(&id, &(struct key){0}), sample_record(arena, &id), false);
    store->changed = true;
    REQUIRE(store_commit(store, &error) == BOBBIN_OK);
}

/* Many commits, so that old versions linger. */
static void build_original(struct arena *arena)
{
    struct store *store;
    REQUIRE(store_open(fuzz_new_store(), &store, &error) == BOBBIN_OK);
    for (int number = 0; number < APPS; number++) {
        struct record_id id = fuzz_sample_id(BOBBIN_APP + number % 2);
        id.number = number / 2 * 100L;
        put(store, id, arena);
    }
    for (enum bobbin_kind kind = BOBBIN_RESERVATION; kind < BOBBIN_KINDS; kind++)
        put(store, fuzz_sample_id(kind), arena);
    REQUIRE(store_close(store, &error) == BOBBIN_OK);
    REQUIRE(file_read("data/" TABLES_FILE, 1 << 20, &kept, &original, &error) == BOBBIN_OK);
}

void fuzz_seeds(struct arena *arena)
{
    build_original(arena);
    for (size_t page = 0; page < original.len / PAGE; page++)
        fuzz_add_seed(bytes_of((uint8_t[]){page, 16, 0, 0xFF}, PATCH), bytes_of((uint8_t[]){page, 0xF0, 15, 1}, PATCH));
}

static void write_patched(bytes input, struct arena *arena)
{
    bytes file = arena_bytes(arena, original);
    for (const uint8_t *patch = input.data; patch + PATCH <= input.data + input.len; patch += PATCH)
        file.data[(patch[0] * (size_t)PAGE + (patch[1] | patch[2] << 8) % PAGE) % file.len] = patch[3];
    if (input.len % PATCH == 1) /* A last byte on its own cuts the file. */
        file.len = file.len * input.data[input.len - 1] / UINT8_MAX;
    REQUIRE(file_replace("data", TABLES_FILE, file, &error) == BOBBIN_OK);
}

static void show_nothing(const char *step, uint64_t done, uint64_t total)
{
    REQUIRE(step != NULL && done <= total);
}

static enum bobbin_code check_aside(void *context, const struct aside_record *record, struct bobbin_error *unused)
{
    (void)context;
    (void)unused;
    REQUIRE(record->id.kind != BOBBIN_ANY_KIND && record->cause != ASIDE_DAMAGED);
    return BOBBIN_OK;
}

static enum bobbin_code check_record(void *arena, const struct record_id *id, bytes value, struct bobbin_error *unused)
{
    (void)unused;
    REQUIRE(id->kind == BOBBIN_EPOCH || id->kind == BOBBIN_TOKEN_SEQUENCE ||
            bytes_equal(value, sample_record(arena, id)));
    return BOBBIN_OK;
}

void fuzz_one(bytes input, struct arena *arena)
{
    write_patched(input, arena);
    unlink("new/" TABLES_FILE);
    unlink("new/" JOURNAL_FILE);
    struct store_repair repair = {.from = "data", .to = "new", .progress = show_nothing, .aside = {check_aside, NULL}};
    enum bobbin_code code = store_repair(&repair, arena, &error);
    REQUIRE(code == BOBBIN_OK || code == BOBBIN_DAMAGED);
    if (code != BOBBIN_OK)
        return;
    struct store *store;
    REQUIRE(store_open("new", &store, &error) == BOBBIN_OK);
    REQUIRE(store_load(store, BOBBIN_ANY_KIND, &(bytes){0}, arena, (struct store_visitor){check_record, arena},
                       &error) == BOBBIN_OK);
    REQUIRE(store_close(store, &error) == BOBBIN_OK);
}
