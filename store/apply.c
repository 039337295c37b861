/* Decides each entry in journal order: repeats, fencing, then quota. Rivals can share a flush, so none of this can be
 * settled earlier. All checks come before the first change, which makes a batch atomic. */
#include "store/internal.h"

#include "base/text.h"
#include "records/message.h"

enum bobbin_code apply_explain(const struct store *store, enum bobbin_code code, struct bobbin_error *error)
{
    const Store__State *state = store->state;
    const char *holder = state->holder == NULL ? "nobody" : state->holder;
    switch (code) {
    case BOBBIN_FENCED:
        return error_set(error, code, "this claim on the store has ended; %s holds it now", holder);
    case BOBBIN_HELD:
        return error_set(error, code, "the store is held by %s. Stop that holder, or wait for its lease to lapse",
                         holder);
    case BOBBIN_FULL:
        if (store->space.cramped && store->totals.size < state->quota_bytes)
            return error_set(error, code, "no room: the disk is full. Free space beside %s, or remove records",
                             store->tables.path);
        return error_set(error, code,
                         "no room for a new app or reservation: records take %s of a quota of %s. "
                         "Remove some, or raise --quota",
                         SIZE_SHOWN(store->totals.size), SIZE_SHOWN(state->quota_bytes));
    case BOBBIN_OUTCOME_UNKNOWN:
        return error_set(error, code, "the store no longer knows this request's client or sequence number");
    case BOBBIN_NOT_FOUND:
        return error_set(error, code, "a record to quarantine is not stored, or one to restore is not set aside");
    case BOBBIN_DAMAGED:
        return error_set(error, code, "a record to restore is damaged or lost");
    default:
        error->message[0] = '\0';
        return error->code = code;
    }
}

struct store_claim store_claim(const struct store *store)
{
    const Store__State *state = store->state;
    enum claimant claimant = state->generation == state->scheduler_generation ? CLAIMANT_SCHEDULER : CLAIMANT_CLIENT;
    return (struct store_claim){state->generation, state->holder,
                                generation_claims(state->generation) == 0 ? CLAIMANT_NONE : claimant};
}

static bool holds(const Store__State *state, uint64_t generation)
{
    return state->holder != NULL && generation == state->generation;
}

enum bobbin_code store_check_generation(const struct store *store, uint64_t generation, struct bobbin_error *error)
{
    return holds(store->state, generation) ? BOBBIN_OK : apply_explain(store, BOBBIN_FENCED, error);
}

static bool holder_is_live(const Store__State *state, const Store__Entry *entry)
{
    return state->holder != NULL && entry->lapsed != state->generation;
}

static enum bobbin_code apply_claim(Store__State *state, const Store__Entry *entry)
{
    if (entry->generation != 0 && (entry->generation != state->generation || holder_is_live(state, entry)))
        return BOBBIN_HELD;
    /* The nonce keeps a restored copy of the store from handing out a generation a second time. */
    state->generation = generation_after(state->generation, 1, entry->nonce);
    state_set_holder(state, entry->holder, entry->client);
    if (entry->by_scheduler)
        MESSAGE_SET(state, scheduler_generation, state->generation);
    return BOBBIN_OK;
}

static enum bobbin_code apply_release(Store__State *state, const Store__Entry *entry)
{
    if (!holds(state, entry->generation))
        return BOBBIN_FENCED;
    state_set_holder(state, NULL, 0);
    return BOBBIN_OK;
}

static bool is_new_work(struct store *store, const Store__Change *change)
{
    enum bobbin_kind kind = key_kind(change->key);
    return change->action == STORE__CHANGE__ACTION__PUT && !change->use_reserve &&
           (kind == BOBBIN_APP || kind == BOBBIN_RESERVATION) &&
           !tables_get(&store->tables, TABLE_RECORDS, change->key, NULL);
}

uint64_t apply_new_bytes(struct store *store, const Store__Entry *entry)
{
    uint64_t added = 0;
    for (size_t i = 0; i < entry->n_changes; i++) {
        if (is_new_work(store, entry->changes[i]))
            added += entry->changes[i]->key.len + entry->changes[i]->value.len;
    }
    return added;
}

static bool has_room(struct store *store, const Store__Entry *entry)
{
    uint64_t added = apply_new_bytes(store, entry);
    if (added == 0)
        return entry->room != STORE__ENTRY__ROOM__NONE;
    return entry->room == STORE__ENTRY__ROOM__ENOUGH && store->totals.size + added <= store->state->quota_bytes;
}

static void apply_put(struct store *store, const Store__Change *put)
{
    bytes sealed = presealing_take(&store->presealing, put);
    rows_put_sealed(store, put->key, sealed.len > 0 ? sealed : seal(&store->sealer, put->key, put->value), put->live);
}

static void apply_change(struct store *store, const Store__Entry *entry, const Store__Change *change)
{
    if (entry->has_removal_time && change->action == STORE__CHANGE__ACTION__REMOVE &&
        key_kind(change->key) == BOBBIN_APP)
        history_keep(store, change->key, entry->removal_time);
    if (change->action == STORE__CHANGE__ACTION__RESTORE || quarantine_is_ended_by(store, change))
        quarantine_restore(store, change->key);
    if (change->action == STORE__CHANGE__ACTION__PUT)
        apply_put(store, change);
    else if (change->action == STORE__CHANGE__ACTION__REMOVE)
        rows_remove(store, change->key);
    else if (change->action == STORE__CHANGE__ACTION__REMOVE_ALL)
        rows_remove_all(store);
    else if (change->action == STORE__CHANGE__ACTION__QUARANTINE)
        quarantine_set_aside(store, change->key);
}

static void apply_changes(struct store *store, const Store__Entry *entry)
{
    for (size_t i = 0; i < entry->n_changes; i++)
        apply_change(store, entry, entry->changes[i]);
    history_set(store, store->state->history_ms); /* The last summary may have gone. */
}

static enum bobbin_code apply_write(struct store *store, const Store__Entry *entry)
{
    if (entry->generation != 0 && !holds(store->state, entry->generation))
        return BOBBIN_FENCED;
    if (entry->generation == 0 && holder_is_live(store->state, entry))
        return BOBBIN_HELD;
    if (!has_room(store, entry))
        return BOBBIN_FULL;
    for (size_t i = 0; i < entry->n_changes; i++) {
        enum bobbin_code code = quarantine_check(store, entry->changes[i]);
        if (code != BOBBIN_OK)
            return code;
    }
    if (entry->generation == 0) /* What a lapsed holder remembers is about to be out of date. */
        state_set_holder(store->state, NULL, 0);
    apply_changes(store, entry);
    return BOBBIN_OK;
}

/* No holder remembers history, so this needs no claim and ends none. */
static enum bobbin_code apply_forget(struct store *store, const Store__Entry *entry)
{
    if (!has_room(store, entry))
        return BOBBIN_FULL;
    apply_changes(store, entry);
    return BOBBIN_OK;
}

bool apply_is_numbered(const Store__Entry *entry)
{
    return entry->kind != STORE__ENTRY__KIND__ENROL && entry->kind != STORE__ENTRY__KIND__CONFIGURE &&
           entry->kind != STORE__ENTRY__KIND__FORGET;
}

bool apply_answer_repeat(struct store *store, const Store__Entry *entry, struct store_answer *answer)
{
    const Store__Client *client = state_find_client(store->state, entry->client);
    if (!apply_is_numbered(entry) || (client != NULL && entry->sequence > client->sequence))
        return false;
    bool remembered = client != NULL && entry->sequence == client->sequence;
    apply_explain(store, remembered ? client->code : BOBBIN_OUTCOME_UNKNOWN, &answer->result);
    answer->ended_claim = false;
    answer->generation = remembered ? client->generation : 0;
    return true;
}

static enum bobbin_code apply_configure(struct store *store, const Store__Entry *entry)
{
    if (entry->has_quota_bytes)
        store->state->quota_bytes = entry->quota_bytes;
    if (entry->has_grants)
        state_set_grants(store->state, entry->grants);
    if (entry->has_history_ms)
        history_set(store, entry->history_ms);
    return BOBBIN_OK;
}

void apply_entry(struct store *store, const Store__Entry *entry, struct store_answer *answer)
{
    bool forgets = entry->kind == STORE__ENTRY__KIND__FORGET;
    if (forgets || entry->kind == STORE__ENTRY__KIND__CONFIGURE) {
        *answer = (struct store_answer){0};
        apply_explain(store, (forgets ? apply_forget : apply_configure)(store, entry), &answer->result);
        return;
    }
    if (apply_answer_repeat(store, entry, answer))
        return;
    Store__Client *client = state_use_client(store->state, entry->client);
    bool was_held = store->state->holder != NULL;
    if (entry->kind == STORE__ENTRY__KIND__CLAIM)
        client->code = apply_claim(store->state, entry);
    else if (entry->kind == STORE__ENTRY__KIND__RELEASE)
        client->code = apply_release(store->state, entry);
    else if (entry->kind == STORE__ENTRY__KIND__WRITE)
        client->code = apply_write(store, entry);
    client->sequence = entry->sequence;
    answer->ended_claim = was_held && store->state->holder == NULL;
    answer->generation = client->generation = store->state->generation;
    apply_explain(store, client->code, &answer->result);
}

void apply_frame(struct store *store, const Store__Frame *frame, struct store_answer *answers)
{
    presealing_begin(&store->presealing, frame);
    for (size_t i = 0; i < frame->n_entries; i++)
        apply_entry(store, frame->entries[i], answers == NULL ? &(struct store_answer){0} : &answers[i]);
    presealing_end(&store->presealing);
}
