/* Setting records aside by hand, and bringing them back. */
#include "store/internal.h"

bool quarantine_is_move(const Store__Change *change)
{
    return change->action == STORE__CHANGE__ACTION__QUARANTINE || change->action == STORE__CHANGE__ACTION__RESTORE;
}

/* *sealed lasts until the next change. */
static bool is_restorable(struct store *store, bytes key, bytes *sealed)
{
    bytes row;
    if (!tables_get(&store->tables, TABLE_ASIDE, key, &row))
        return false;
    enum aside_cause cause = aside_cause(key, row, sealed);
    return cause == ASIDE_BY_HAND || cause == ASIDE_DOUBTFUL;
}

/* Whatever belongs to the record is restored only with it, or if it is already in place. */
static enum bobbin_code check_restore(struct store *store, bytes prefix)
{
    struct key buffer;
    bytes key = {0};
    if (!rows_next(store, TABLE_ASIDE, prefix, &buffer, &key))
        return BOBBIN_NOT_FOUND;
    return is_restorable(store, key, &(bytes){0}) ? BOBBIN_OK : BOBBIN_DAMAGED;
}

enum bobbin_code quarantine_check(struct store *store, const Store__Change *change)
{
    struct key buffer;
    if (change->action == STORE__CHANGE__ACTION__RESTORE)
        return check_restore(store, change->key);
    bool fine = change->action != STORE__CHANGE__ACTION__QUARANTINE ||
                rows_next(store, TABLE_RECORDS, change->key, &buffer, &(bytes){0}) ||
                rows_next(store, TABLE_ASIDE, change->key, &buffer, &(bytes){0});
    return fine ? BOBBIN_OK : BOBBIN_NOT_FOUND;
}

void quarantine_set_aside(struct store *store, bytes prefix)
{
    struct key buffer;
    for (bytes key = {0}; rows_next(store, TABLE_RECORDS, prefix, &buffer, &key);)
        rows_set_aside(store, key);
}

void quarantine_restore(struct store *store, bytes prefix)
{
    struct sealer sealer = {0}; /* The store's own is about to seal the value again. */
    struct key buffer;
    for (bytes key = {0}, sealed, value; rows_next(store, TABLE_ASIDE, prefix, &buffer, &key);) {
        if (!is_restorable(store, key, &sealed) || !unseal(&sealer, key, sealed, &value))
            continue;
        struct record_id id = key_decode(key);
        bool live = false;
        change_check_record(&id, value, &live, &(struct bobbin_error){0});
        rows_put(store, key, value, live);
    }
    sealer_free(&sealer);
}

bool quarantine_is_ended_by(struct store *store, const Store__Change *change)
{
    bytes row;
    return store->state->set_aside > 0 && change->action == STORE__CHANGE__ACTION__PUT &&
           key_kind(change->key) == BOBBIN_APP && tables_get(&store->tables, TABLE_ASIDE, change->key, &row) &&
           aside_cause(change->key, row, &(bytes){0}) == ASIDE_BY_HAND;
}

struct demand quarantine_demand(struct store *store, const Store__Change *change, struct demand demand)
{
    if (!quarantine_is_move(change) && !quarantine_is_ended_by(store, change))
        return demand;
    enum table from = change->action == STORE__CHANGE__ACTION__QUARANTINE ? TABLE_RECORDS : TABLE_ASIDE;
    struct scan scan = scan_begin(&store->tables, from, change->key, change->key);
    while (scan_next(&scan))
        demand = demand_add(demand, scan.key.len + scan.value.len);
    scan_end(&scan);
    return demand;
}
