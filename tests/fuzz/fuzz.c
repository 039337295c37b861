/* What the targets share. They run in a scratch directory whose "corpus" folder libFuzzer reads. */
#include "tests/fuzz/fuzz.h"

#include "base/file.h"
#include "store/store.h"

#include <stdio.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_add_seed(bytes first, bytes second)
{
    static int count;
    char path[32];
    snprintf(path, sizeof path, "corpus/seed-%d", count++);
    FILE *file = must(fopen(path, "wb"));
    REQUIRE(first.len == 0 || fwrite(first.data, first.len, 1, file) == 1);
    REQUIRE(second.len == 0 || fwrite(second.data, second.len, 1, file) == 1);
    REQUIRE(fclose(file) == 0);
}

struct record_id fuzz_sample_id(enum bobbin_kind kind)
{
    bool of_cluster = kind <= BOBBIN_RESERVATION;
    return (struct record_id){kind, of_cluster ? 1700000000000 : 0, kind <= BOBBIN_TOKEN_KEY ? 7 : 0,
                              kind == BOBBIN_ATTEMPT, bytes_of_text(kind == BOBBIN_RESERVATION ? "root.plan" : NULL)};
}

const char *fuzz_new_store(void)
{
    static const char *const files[] = {"data.mdb", "journal", "grants", "authority.pem"};
    struct bobbin_error error;
    struct store *store;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(PATH_IN("data", files[i]));
    REQUIRE(store_init("data", 2 * STORE_JOURNAL_MIN, &error) == BOBBIN_OK);
    REQUIRE(store_open("data", &store, &error) == BOBBIN_OK);
    REQUIRE(store_configure(
                store,
                (struct store_settings){.quota_bytes = 20000, .reserve_bytes = STORE_RESERVE_MIN, .history_ms = 60000},
                &error) == BOBBIN_OK);
    REQUIRE(store_close(store, &error) == BOBBIN_OK);
    return "data";
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    struct arena arena = {0};
    fuzz_seeds(&arena);
    arena_free(&arena);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    fuzz_one(bytes_of(data, size), &arena);
    arena_free(&arena);
    return 0;
}
