/* Checks everything that a read would, and that each record is still one that a write would accept. */
#include "store/internal.h"

enum { ASIDE_LISTED = 1000 };

struct verification {
    struct store *store;
    struct arena *arena;
    struct store_findings *problems;
    struct arena unpacked;
    uint64_t records;
    size_t size;
};

static void report(struct verification *verification, const struct bobbin_error *problem)
{
    struct store_findings *problems = verification->problems;
    verification->size += sizeof problem->message;
    ARENA_APPEND(verification->arena, problems->lines, problems->count,
                 arena_printf(verification->arena, "%s", problem->message));
}

static enum bobbin_code verify_record(struct verification *verification, bytes key, bytes sealed,
                                      struct bobbin_error *problem)
{
    struct store *store = verification->store;
    struct record_id id = key_decode(key);
    struct record_facts facts;
    bytes value;
    verification->records++;
    if (!unseal(&store->sealer, key, sealed, &value))
        return damage_explain_record(key, problem);
    verification->size += key.len + value.len;
    arena_reset(&verification->unpacked);
    if (record_check(&id, value, &verification->unpacked, &facts, problem) != BOBBIN_OK)
        return error_code(problem);
    if (id.kind == BOBBIN_APP && facts.live != tables_get(&store->tables, TABLE_LIVE, key, NULL))
        return error_set(problem, BOBBIN_DAMAGED, "the index of live apps is wrong about %s. " ADVICE_ON_DAMAGE,
                         KEY_SHOWN(key));
    return BOBBIN_OK;
}

static void verify_run(struct verification *verification, bytes run)
{
    struct tables *tables = &verification->store->tables;
    struct bobbin_error problem;
    if (!damage_is_known(tables, run)) {
        damage_explain_run(tables, run, &problem);
        report(verification, &problem);
        return;
    }
    struct scan scan = scan_begin(tables, TABLE_RECORDS, run, run);
    while (scan_next(&scan)) {
        if (verify_record(verification, scan.key, scan.value, &problem) != BOBBIN_OK)
            report(verification, &problem);
    }
    scan_end(&scan);
}

enum bobbin_code store_verify(struct store *store, bytes *cursor, struct arena *arena, uint64_t *verified,
                              struct store_findings *problems, struct bobbin_error *error)
{
    if (cursor->len > KEY_MAX)
        return error_set(error, BOBBIN_MALFORMED, "the cursor is not from a verification");
    if (cursor->len == 0) {
        if (tally_all(&store->tables, store->totals.digest, &(struct totals){0}, error) != BOBBIN_OK)
            return error_code(error);
        damage_list_aside(store, ASIDE_LISTED, arena, problems);
    }
    struct verification verification = {store, arena, problems, {0}, 0, 0};
    struct key buffer;
    bytes run = tally_seek(&store->tables, TABLE_RUNS, (bytes){0}, *cursor, false, &buffer);
    while (run.len > 0 && verification.size < PAGE_TARGET) {
        verify_run(&verification, run);
        run = tally_seek(&store->tables, TABLE_RUNS, (bytes){0}, run, true, &buffer);
    }
    arena_free(&verification.unpacked);
    *verified = verification.records;
    *cursor = bytes_of(arena_copy(arena, run.data, run.len), run.len);
    return store_fault(store, error);
}
