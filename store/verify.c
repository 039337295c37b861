/* Checks everything that a read would, that each record is still one that a write would accept, and that it makes
 * sense. What is set aside comes last. */
#include "store/internal.h"

#include "records/summary.h"

enum {
    AMONG_ASIDE = 0xFF,    /* Starts a cursor there, and is no kind's number. */
    RECORD_OVERHEAD = 256, /* For looking at its neighbours. */
};

struct verification {
    struct store *store;
    struct arena *arena;
    struct store_verification *found;
    struct arena unpacked;
    size_t size;
};

static void report(struct verification *verification, enum verdict verdict, const struct bobbin_error *finding)
{
    if (verdict == VERDICT_FINE)
        return;
    struct store_findings *findings =
        verdict == VERDICT_NOTE ? &verification->found->notes : &verification->found->problems;
    verification->size += sizeof finding->message;
    ARENA_APPEND(verification->arena, findings->lines, findings->count,
                 arena_printf(verification->arena, "%s", finding->message));
}

static enum verdict verify_record(struct verification *verification, bytes key, bytes sealed,
                                  struct bobbin_error *finding)
{
    struct store *store = verification->store;
    struct record_id id = key_decode(key);
    struct record_facts facts;
    struct bobbin_error refusal;
    bytes value;
    verification->found->verified++;
    if (!unseal(&store->sealer, key, sealed, &value)) {
        if (!damage_is_for_peers(store, key, finding))
            damage_explain_record(key, finding);
        return VERDICT_PROBLEM;
    }
    verification->size += key.len + value.len + RECORD_OVERHEAD;
    arena_reset(&verification->unpacked);
    if (id.kind == KIND_SUMMARY)
        return summary_check_kept(&id, value, &verification->unpacked, finding) == BOBBIN_OK ? VERDICT_FINE
                                                                                             : VERDICT_PROBLEM;
    if (record_check(&id, value, &verification->unpacked, &facts, &refusal) != BOBBIN_OK)
        error_format(finding, BOBBIN_DAMAGED, "%s. `bobbin put` a good one, or `bobbin remove` it", refusal.message);
    else if (id.kind == BOBBIN_APP && facts.live != tables_get(&store->tables, TABLE_LIVE, key, NULL))
        error_format(finding, BOBBIN_DAMAGED, "the index of live apps is wrong about %s. " ADVICE_ON_DAMAGE,
                     KEY_SHOWN(key));
    else
        return meaning_check(store, &id, value, &verification->unpacked, finding);
    return VERDICT_PROBLEM;
}

static void verify_run(struct verification *verification, bytes run)
{
    struct tables *tables = &verification->store->tables;
    struct bobbin_error finding;
    if (!damage_is_known(tables, run)) {
        if (!damage_is_for_peers(verification->store, run, &finding))
            damage_explain_run(tables, run, &finding);
        report(verification, VERDICT_PROBLEM, &finding);
        return;
    }
    struct scan scan = scan_begin(tables, TABLE_RECORDS, run, run);
    while (scan_next(&scan))
        report(verification, verify_record(verification, scan.key, scan.value, &finding), &finding);
    scan_end(&scan);
}

/* These two give the next cursor. */
static bytes verify_aside(struct verification *verification, bytes key)
{
    struct store *store = verification->store;
    struct bobbin_error finding;
    struct key buffer;
    bytes row;
    while (verification->size < PAGE_TARGET) {
        if (store->state->set_aside == 0 || !rows_next(store, TABLE_ASIDE, (bytes){0}, &buffer, &key))
            return (bytes){0};
        if (!tables_get(&store->tables, TABLE_ASIDE, key, &row))
            row = (bytes){0};
        verification->size += row.len;
        bool damaged = aside_explain(store, key, row, &finding) == ASIDE_DAMAGED;
        report(verification, damaged ? VERDICT_PROBLEM : VERDICT_NOTE, &finding);
    }
    uint8_t *cursor = arena_alloc(verification->arena, 1 + key.len);
    cursor[0] = AMONG_ASIDE;
    if (key.len > 0)
        memcpy(cursor + 1, key.data, key.len);
    return bytes_of(cursor, 1 + key.len);
}

static bytes verify_runs(struct verification *verification, bytes from)
{
    struct tables *tables = &verification->store->tables;
    struct key buffer;
    bytes run = tables_key_from(tables, TABLE_RUNS, (bytes){0}, from, false, &buffer);
    while (run.len > 0 && verification->size < PAGE_TARGET) {
        verify_run(verification, run);
        run = tables_key_from(tables, TABLE_RUNS, (bytes){0}, run, true, &buffer);
    }
    return run.len > 0 ? arena_bytes(verification->arena, run) : verify_aside(verification, (bytes){0});
}

enum bobbin_code store_verify(struct store *store, bytes *cursor, struct arena *arena, struct store_verification *found,
                              struct bobbin_error *error)
{
    if (cursor->len > KEY_MAX)
        return error_set(error, BOBBIN_MALFORMED, "the cursor is not from a verification");
    if (cursor->len == 0 && tally_all(&store->tables, store->totals.digest, &(struct totals){0}, error) != BOBBIN_OK)
        return error_code(error);
    struct verification verification = {store, arena, found, {0}, 0};
    if (cursor->len > 0 && cursor->data[0] == AMONG_ASIDE)
        *cursor = verify_aside(&verification, bytes_of(cursor->data + 1, cursor->len - 1));
    else
        *cursor = verify_runs(&verification, *cursor);
    arena_free(&verification.unpacked);
    return store_fault(store, error);
}
