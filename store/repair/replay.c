/* Applies every intact frame of the journal to the draft, past any that are not. */
#include "store/repair/salvage.h"

#include "base/system.h"
#include "records/message.h"
#include "store/history.h"
#include "store/replica/founding.h"

#include <inttypes.h>
#include <sys/param.h>

void replay_open(struct salvage *salvage)
{
    uint64_t store_id = salvage->newest_state == NULL ? 0 : salvage->newest_state->store_id;
    salvage->has_journal_header = journal_open_remains(&salvage->journal, salvage->job->from, store_id);
}

/* What was lost may have enrolled this client or made a claim. The entry shows as much. */
static void catch_up(Store__State *state, const Store__Entry *entry)
{
    if (apply_is_numbered(entry) && state_find_client(state, entry->client) == NULL)
        state_use_client(state, entry->client);
    uint64_t generation = MAX(entry->generation, entry->lapsed);
    if (generation_claims(generation) <= generation_claims(state->generation))
        return;
    state->generation = generation;
    state_set_holder(state, "an unknown holder", entry->client);
}

static enum bobbin_code replay_frame(void *context, const Store__Frame *frame, size_t size, struct bobbin_error *error)
{
    struct salvage *salvage = context;
    for (size_t i = 0; i < frame->n_entries; i++) {
        if (salvage->lost_writes || !salvage->state_is_exact)
            catch_up(salvage->contents->state, frame->entries[i]);
        apply_entry(salvage->contents, frame->entries[i], &(struct store_answer){0});
    }
    salvage->job->frames++;
    return draft_pace(salvage->draft, size, error);
}

static void skip_to(struct salvage *salvage, uint64_t position)
{
    if (position <= salvage->position)
        return;
    SALVAGE_LOSS(salvage,
                 "the writes of up to %" PRIu64 " flush(es) are lost, so some records may be missing, out of date or "
                 "back after their removal",
                 position - salvage->position);
    salvage->position = position;
    salvage->lost_writes = true;
}

static enum bobbin_code take_frame(struct salvage *salvage, uint64_t number, bytes body, struct bobbin_error *error)
{
    skip_to(salvage, number - 1);
    Store__Frame *frame = body.len == 0 ? NULL : store_decode_frame(body);
    if (frame == NULL)
        return BOBBIN_OK;
    salvage->position = number;
    enum bobbin_code code = replay_frame(salvage, frame, body.len, error);
    store__frame__free_unpacked(frame, NULL);
    return code;
}

static enum bobbin_code replay_remains(struct salvage *salvage, struct bobbin_error *error)
{
    struct journal *journal = &salvage->journal;
    /* A sound journal may end without a receipt. For any other, only that shows that no more was written. */
    bool is_sound = salvage->has_journal_header && (!journal->header.in_use || !journal_is_cut(journal));
    bool saw_end = false;
    enum bobbin_code code = BOBBIN_OK;
    struct journal_remnant remnant;
    while (code == BOBBIN_OK && journal_next_remnant(journal, salvage->position, &remnant)) {
        saw_end = remnant.is_receipt;
        code = take_frame(salvage, remnant.number, remnant.body, error);
    }
    skip_to(salvage, salvage->has_journal_header ? journal->header.committed : 0);
    if (!is_sound && !saw_end) {
        SALVAGE_LOSS(salvage,
                     "the journal is missing or damaged. Unless the store was stopped cleanly, its last writes "
                     "are lost, so some records may be missing, out of date or back after their removal");
        salvage->lost_writes = true;
    }
    return code;
}

/* Only the other members know whether the log has all the writes, so the numbers are in doubt even if it is intact. */
static enum bobbin_code replay_log(struct salvage *salvage, struct bobbin_error *error)
{
    struct writes_visitor visitor = {replay_frame, salvage};
    bool intact = founding_visit_log(salvage->job->from, salvage->state, visitor, error) == BOBBIN_OK;
    SALVAGE_LOSS(salvage, "%s, so some records may be missing, out of date or back after their removal",
                 intact ? "the cluster may have had later writes than this member"
                        : "the member's log is damaged or incomplete");
    salvage->job->was_member = salvage->lost_writes = true;
    state_leave_cluster(salvage->contents->state);
    return store_fault(salvage->contents, error);
}

/* The journal's entries are decided under the old claim, clients and quota. */
static void adopt_state(struct salvage *salvage)
{
    Store__State *fresh = salvage->contents->state;
    if (salvage->state == NULL)
        return;
    bytes packed = arena_pack(salvage->arena, &salvage->state->base);
    Store__State *state = salvage->contents->state = must(store__state__unpack(NULL, packed.len, packed.data));
    state->store_id = fresh->store_id;
    state->position = fresh->position;
    state->set_aside = fresh->set_aside;
    state_free(fresh);
}

/* If a claim may be lost, it counts as a client's, so that the scheduler waits for a takeover. */
static void fence_holders(struct salvage *salvage)
{
    Store__State *state = salvage->contents->state;
    bool in_doubt = salvage->lost_writes || !salvage->state_is_exact;
    bool by_scheduler = store_claim(salvage->contents).claimant == CLAIMANT_SCHEDULER && !in_doubt;
    state->generation = generation_after(state->generation, in_doubt, (uint32_t)system_random());
    if (by_scheduler)
        MESSAGE_SET(state, scheduler_generation, state->generation);
    state_set_holder(state, NULL, 0);
}

enum bobbin_code replay_journal(struct salvage *salvage, struct bobbin_error *error)
{
    adopt_state(salvage);
    Store__State *state = salvage->contents->state;
    if (!state->has_history_ms && !history_is_empty(salvage->contents)) /* The setting is lost, so nothing expires. */
        history_set(salvage->contents, HISTORY_KEEP_MAX_MS);
    uint64_t quota_bytes = state->quota_bytes;
    state->quota_bytes -= MIN(salvage->lost_bytes, quota_bytes);
    enum bobbin_code code = replay_remains(salvage, error);
    if (code == BOBBIN_OK && state->membership != NULL)
        code = replay_log(salvage, error);
    state->quota_bytes = quota_bytes;
    fence_holders(salvage);
    return code;
}
