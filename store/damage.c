/* Damaged records: finding them, setting them aside, and saying what to do. */
#include "store/internal.h"

#include "base/log.h"
#include "store/member.h"

/* The others are keys and counters. Loading without one would make the RM reuse numbers or disown its tokens. */
bool damage_can_do_without(enum bobbin_kind kind)
{
    return kind == BOBBIN_APP || kind == BOBBIN_ATTEMPT || kind == BOBBIN_RESERVATION || kind == BOBBIN_TOKEN;
}

enum bobbin_code damage_explain_record(bytes key, struct bobbin_error *error)
{
    enum bobbin_kind kind = key_kind(key);
    if (kind == KIND_SUMMARY)
        return error_set(error, BOBBIN_DAMAGED, "%s is damaged, so it is not shown. `bobbin forget` erases it",
                         KEY_SHOWN(key));
    if (damage_can_do_without(kind))
        return error_set(error, BOBBIN_DAMAGED, "%s is damaged. The next load sets it aside, or `bobbin remove` it",
                         KEY_SHOWN(key));
    if (kind == BOBBIN_EPOCH || kind == BOBBIN_TOKEN_SEQUENCE)
        return error_set(error, BOBBIN_DAMAGED,
                         "%s is damaged. Store a number above any that was handed out, with `bobbin put %s`",
                         KEY_SHOWN(key), record_kind_name(kind));
    return error_set(error, BOBBIN_DAMAGED,
                     "%s is damaged. Store a good copy with `bobbin put`, or `bobbin remove` it: the RM then makes a "
                     "new one, and whatever the old one signed stops working",
                     KEY_SHOWN(key));
}

enum bobbin_code damage_explain_run(struct tables *tables, bytes run, struct bobbin_error *error)
{
    if (tables_fault(tables, error) != BOBBIN_OK)
        return error_code(error);
    struct key first;
    key_copy(run, &first);
    if (key_kind(run) == BOBBIN_ANY_KIND && first.len < KEY_MAX)
        first.data[first.len++] = 0;
    return error_set(error, BOBBIN_DAMAGED,
                     "%s is damaged: records from %s on are missing or out of date. " ADVICE_ON_DAMAGE, tables->path,
                     KEY_SHOWN(key_bytes(&first)));
}

/* Without its attempt, a live app would have that attempt started a second time. The app itself stays in place, so
 * all is well again once its RM writes the attempt anew. */
bool damage_holds_back(struct store *store, bytes app)
{
    if (store->state->set_aside == 0 || !tables_get(&store->tables, TABLE_LIVE, app, NULL))
        return false;
    struct scan scan = scan_begin(&store->tables, TABLE_ASIDE, app, app);
    bool lacks_attempt = scan_next(&scan);
    scan_end(&scan);
    return lacks_attempt;
}

/* An empty key if there is none. */
static bytes first_damaged(struct tables *tables, bytes prefix, struct key *copy)
{
    bytes key = {0};
    struct scan scan = scan_begin(tables, TABLE_RECORDS, prefix, prefix);
    while (key.len == 0 && scan_next(&scan)) {
        if (!seal_is_intact(scan.key, scan.value))
            key = key_copy(scan.key, copy);
    }
    scan_end(&scan);
    return key;
}

bool damage_absent(struct tables *tables, bytes run, bool deep)
{
    return tally_holds(tables, run, tally_get(tables, TABLE_RUNS, run), deep);
}

bool damage_is_in_seals(struct tables *tables, bytes prefix)
{
    return first_damaged(tables, prefix, &(struct key){0}).len > 0;
}

/* The first damaged record of a run that has lost no keys; otherwise an empty key. */
static bytes culprit_in(struct tables *tables, bytes run, struct key *copy)
{
    bool same_keys = tally_same_keys(tally_get(tables, TABLE_RUNS, run), tally_count(tables, run));
    return same_keys ? first_damaged(tables, run, copy) : (bytes){0};
}

bool damage_is_known(struct tables *tables, bytes run)
{
    struct key copy;
    return damage_absent(tables, run, false) || culprit_in(tables, run, &copy).len > 0;
}

static bool has_peers(const struct store *store)
{
    return member_of(store) != NULL && member_of(store)->marker->roster->n_members > 1;
}

/* Those that are joining cannot copy past the damage, so waiting for them would never end. */
static void explain_on_member(const Store__Membership *membership, const char *what, struct bobbin_error *error)
{
    if (roster_votes_alone(membership->marker->roster, membership->self->id))
        error_format(error, BOBBIN_DAMAGED,
                     "%s is damaged on the member %s, and no other has the records. `bobbin cluster remove` those that "
                     "are joining, and run `bobbin verify`",
                     what, membership->self->name);
    else
        error_format(error, BOBBIN_UNAVAILABLE, "%s is damaged on the member %s, which will copy another's records",
                     what, membership->self->name);
}

bool damage_is_for_peers(struct store *store, bytes key, struct bobbin_error *error)
{
    if (!has_peers(store) || store->tables.fault.code != BOBBIN_OK)
        return false;
    explain_on_member(member_of(store), key_kind(key) == BOBBIN_ANY_KIND ? "the store" : KEY_SHOWN(key), error);
    if (store->damage.code == BOBBIN_OK)
        log_line(LOG_WARNING, "%s", error->message);
    store->damage = *error;
    return true;
}

static void move_aside(struct store *store, bytes key)
{
    struct bobbin_error alarm;
    rows_set_aside(store, key);
    aside_explain(store, key, (bytes){0}, &alarm);
    log_line(LOG_WARNING, "%s", alarm.message);
}

static void erase_summary(struct store *store, bytes key)
{
    rows_remove(store, key);
    history_set(store, store->state->history_ms); /* It may have been the last. */
    log_line(LOG_WARNING, "%s was damaged, and is erased", KEY_SHOWN(key));
}

static enum bobbin_code set_aside(struct store *store, bytes key, struct bobbin_error *error)
{
    bool is_summary = key_kind(key) == KIND_SUMMARY;
    if (!is_summary && !damage_can_do_without(key_kind(key)))
        return damage_explain_record(key, error);
    struct demand demand = demand_add((struct demand){0}, tally_count(&store->tables, key).size);
    enum bobbin_code code = store_fail_on(store, space_allocate(&store->space, &store->tables, demand, error), error);
    if (code != BOBBIN_OK)
        return code;
    if (!space_guarantees(&store->space, demand))
        return error_set(error, BOBBIN_FULL, "%s is damaged, and the disk is too full to set it aside. Remove it",
                         KEY_SHOWN(key));
    if (!tables_get(&store->tables, TABLE_RECORDS, key, NULL))
        return damage_explain_run(&store->tables, key_run(key), error);
    (is_summary ? erase_summary : move_aside)(store, key);
    /* The journal knows nothing of this, so its next entries must start from a commit. */
    store->changed = true;
    return store_commit(store, error);
}

enum bobbin_code damage_set_aside(struct store *store, bytes run, struct bobbin_error *error)
{
    struct key copy;
    bytes key = culprit_in(&store->tables, run, &copy);
    if (damage_is_for_peers(store, key, error))
        return error_code(error);
    return key.len > 0 ? set_aside(store, key, error) : damage_explain_run(&store->tables, run, error);
}
