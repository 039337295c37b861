#include "store/replica/replica.h"

#include "base/log.h"
#include "base/system.h"
#include "records/message.h"
#include "store/digest.h"
#include "store/history.h"
#include "store/replica/following.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

enum { SLICE_MS = 10, RETRY_MS = 200, GIVE_WAY_MS = 50 };

struct replica {
    struct store *store;
    struct consensus *consensus;
    struct arena arena;
    struct outlook outlook;

    uint64_t opened_term; /* In which this member has led and submitted an entry. */
    uint64_t reign, reigns;
    uint64_t uncommitted_bytes; /* Of the log. */
    int64_t stalled_until_ms;   /* Not 0 while the next entry does not fit the disk. */
    int64_t gives_way_until_ms;
    bool is_copying;
    bool has_backlog; /* From the time of a copy. */

    struct digest *digest; /* NULL unless one is being worked out. */
    uint64_t digest_index;
    Replica__Health health;
    uint8_t digest_value[DIGEST_SIZE];
};

static uint64_t applied_index(const struct replica *replica)
{
    return member_of(replica->store)->marker->index;
}

static bool is_left_behind(const struct replica *replica)
{
    return applied_index(replica) == 0 || applied_index(replica) + 1 < replica->outlook.first;
}

static Replica__Health__Condition condition(const struct replica *replica)
{
    if (replica->is_copying || replica->has_backlog || is_left_behind(replica))
        return REPLICA__HEALTH__CONDITION__COPYING;
    if (replica->stalled_until_ms != 0 || member_is_full(replica->store))
        return REPLICA__HEALTH__CONDITION__FULL;
    return member_damage(replica->store) != NULL ? REPLICA__HEALTH__CONDITION__DAMAGED
                                                 : REPLICA__HEALTH__CONDITION__FIT;
}

static void report(struct replica *replica)
{
    replica->health.condition = condition(replica);
    replica->health.applied = applied_index(replica);
    replica->health.is_comparing = replica->digest != NULL;
    consensus_report(replica->consensus, &replica->health);
    if (member_is_committed(replica->store)) {
        consensus_mark(replica->consensus, member_of(replica->store)->marker);
        replica->uncommitted_bytes = 0;
    }
}

enum bobbin_code replica_open(struct store *store, struct identity identity, struct alert alert, struct replica **out,
                              struct bobbin_error *error)
{
    struct consensus *consensus;
    if (consensus_open(member_of(store), following_site(store), identity, alert, &consensus, error) != BOBBIN_OK)
        return error_code(error);
    *out = must(malloc(sizeof **out));
    **out = (struct replica){.store = store, .consensus = consensus, .health = REPLICA__HEALTH__INIT};
    report(*out);
    return BOBBIN_OK;
}

void replica_close(struct replica *replica)
{
    if (replica == NULL)
        return;
    consensus_hand_over(replica->consensus, 0);
    consensus_close(replica->consensus);
    digest_close(replica->digest);
    arena_free(&replica->arena);
    free(replica);
}

/* Applying */

static void begin_digest(struct replica *replica, uint64_t index)
{
    digest_close(replica->digest);
    replica->digest = digest_begin(replica->store);
    replica->digest_index = index;
}

static void advance_digest(struct replica *replica)
{
    struct bobbin_error error;
    bool has_ended;
    enum bobbin_code code = digest_step(replica->digest, &has_ended, replica->digest_value, &error);
    if (code != BOBBIN_OK)
        log_line(LOG_WARNING, "gave up a digest: %s", error.message);
    else if (!has_ended)
        return;
    replica->health.compared = replica->digest_index;
    MESSAGE_SET(&replica->health, digest, bytes_of(replica->digest_value, code == BOBBIN_OK ? DIGEST_SIZE : 0));
    digest_close(replica->digest);
    replica->digest = NULL;
}

/* Committing after a segment's worth lets the ring turn, and bounds what a restart must apply. */
static enum bobbin_code note_applied(struct replica *replica, const Replica__Entry *entry, enum bobbin_code code,
                                     struct bobbin_error *error)
{
    if ((code == BOBBIN_FULL) != (replica->stalled_until_ms != 0))
        log_line(LOG_WARNING, code == BOBBIN_FULL ? "this member waits for disk space" : "this member carries on");
    replica->stalled_until_ms = code == BOBBIN_FULL ? system_now_ms() + RETRY_MS : 0;
    if (code != BOBBIN_OK)
        return code;
    if (entry->kind == REPLICA__ENTRY__KIND__DIGEST)
        begin_digest(replica, entry->index);
    replica->uncommitted_bytes += MAX(entry->data.len, JOURNAL_BLOCK);
    if (replica->uncommitted_bytes < following_site(replica->store).segment_bytes)
        return BOBBIN_OK;
    code = store_commit(replica->store, error);
    report(replica);
    return code;
}

static bool can_apply(const struct replica *replica)
{
    return applied_index(replica) < replica->outlook.ready && !replica->is_copying && !is_left_behind(replica) &&
           (replica->stalled_until_ms == 0 || system_now_ms() >= replica->stalled_until_ms);
}

static enum bobbin_code apply_next(struct replica *replica, struct bobbin_error *error)
{
    arena_reset(&replica->arena);
    const Replica__Entry *entry = consensus_read(replica->consensus, applied_index(replica) + 1, &replica->arena);
    if (entry == NULL) { /* The log may have restarted just now. */
        enum bobbin_code code = consensus_look(replica->consensus, &replica->outlook, error);
        return code != BOBBIN_OK || is_left_behind(replica) ? code : following_explain_loss(replica->store, error);
    }
    enum bobbin_code code = following_apply(replica->store, entry, &replica->arena, error);
    code = note_applied(replica, entry, code, error);
    return code == BOBBIN_FULL ? store_fault(replica->store, error) : code;
}

/* A new leader knows what is committed only once an entry of its own term is. */
static void seek_reign(struct replica *replica)
{
    struct standing standing = replica->outlook.standing;
    if (!standing.leads || standing.term != replica->opened_term) {
        replica->reign = 0;
        if (standing.leads && consensus_open_term(replica->consensus, standing.term))
            replica->opened_term = standing.term;
    } else if (replica->reign == 0 && applied_index(replica) == replica->outlook.last && !replica->is_copying &&
               !standing.hands_over) {
        replica->reign = ++replica->reigns;
    }
}

/* The leader waits for a follower's flushes and not for its tables, so those can wait a little for a processor. */
static void give_way(const struct replica *replica)
{
    if (!replica->outlook.standing.leads && system_now_ms() < replica->gives_way_until_ms)
        sched_yield();
}

enum bobbin_code replica_follow(struct replica *replica, struct bobbin_error *error)
{
    int64_t began_ms = system_now_ms();
    if (!can_apply(replica)) /* By the old outlook: the last call caught up. */
        replica->gives_way_until_ms = began_ms + GIVE_WAY_MS;
    enum bobbin_code code = consensus_look(replica->consensus, &replica->outlook, error);
    while (code == BOBBIN_OK && can_apply(replica) && system_now_ms() < began_ms + SLICE_MS) {
        code = apply_next(replica, error);
        give_way(replica);
    }
    if (code != BOBBIN_OK)
        return code;
    replica->has_backlog &= can_apply(replica);
    seek_reign(replica);
    if (replica->digest != NULL)
        advance_digest(replica);
    report(replica);
    return store_fault(replica->store, error);
}

bool replica_is_busy(const struct replica *replica)
{
    return replica->digest != NULL || can_apply(replica);
}

uint64_t replica_reign(const struct replica *replica)
{
    return replica->reign;
}

struct cluster_view replica_view(struct replica *replica, struct arena *arena)
{
    report(replica);
    return consensus_view(replica->consensus, arena);
}

bool replica_needs_copy(const struct replica *replica)
{
    struct standing standing = replica->outlook.standing;
    return (is_left_behind(replica) || member_damage(replica->store) != NULL) && !standing.leads &&
           standing.leader != 0 && replica->outlook.last > 0;
}

void replica_set_copying(struct replica *replica, bool is_copying)
{
    replica->is_copying = is_copying;
    replica->has_backlog = !is_copying;
    replica->stalled_until_ms = 0;
}

void replica_begin_erasing(struct replica *replica)
{
    consensus_begin_erasing(replica->consensus);
}

bool replica_has_erased(struct replica *replica)
{
    store_commit(replica->store, &(struct bobbin_error){0});
    report(replica);
    return !consensus_is_erasing(replica->consensus);
}

/* Leading */

static enum bobbin_code end_reign(struct replica *replica, struct bobbin_error *error)
{
    replica->reign = 0;
    return error_set(error, BOBBIN_UNAVAILABLE, "%s has ceased to lead its cluster",
                     member_of(replica->store)->self->name);
}

struct preparation {
    struct store *store;
    const Store__Frame *frame;
};

static void prepare(void *context)
{
    const struct preparation *preparation = context;
    member_prepare(preparation->store, preparation->frame);
}

/* A leader that reigns has applied every entry before, so it can apply this one from what it has in hand. */
static enum bobbin_code enact(struct replica *replica, Replica__Entry__Kind kind, const ProtobufCMessage *contents,
                              struct store_answer *answers, struct bobbin_error *error)
{
    Replica__Entry entry = REPLICA__ENTRY__INIT;
    arena_reset(&replica->arena);
    entry.kind = kind;
    entry.term = replica->opened_term;
    entry.data = contents == NULL ? (bytes){0} : arena_pack(&replica->arena, contents);
    struct chore chore = {prepare, &(struct preparation){replica->store, (const Store__Frame *)contents}};
    if (replica->reign != 0)
        entry.index = consensus_propose(replica->consensus, entry.term, kind, entry.data,
                                        following_has_writes(&entry) ? &chore : NULL);
    if (entry.index == 0 || !consensus_await(replica->consensus, entry.term, entry.index))
        return end_reign(replica, error);
    enum bobbin_code code = following_apply_unpacked(replica->store, &entry, contents, answers, error);
    code = note_applied(replica, &entry, code, error);
    return code == BOBBIN_FULL && store_fault(replica->store, error) == BOBBIN_OK ? end_reign(replica, error) : code;
}

enum bobbin_code replica_write(struct replica *replica, Store__Entry **entries, size_t count,
                               struct store_answer *answers, struct bobbin_error *error)
{
    Store__Frame frame = STORE__FRAME__INIT;
    frame.entries = entries;
    frame.n_entries = count;
    if (member_weigh(replica->store, &frame, following_site(replica->store).segment_bytes / 2, error) != BOBBIN_OK)
        return error_code(error);
    Replica__Entry__Kind kind =
        history_is_in(&frame) ? REPLICA__ENTRY__KIND__HISTORY_WRITES : REPLICA__ENTRY__KIND__WRITES;
    return enact(replica, kind, &frame.base, answers, error);
}

enum bobbin_code replica_confirm(struct replica *replica, struct bobbin_error *error)
{
    return enact(replica, REPLICA__ENTRY__KIND__BARRIER, NULL, NULL, error);
}

enum bobbin_code replica_compare(struct replica *replica, uint64_t *index, struct bobbin_error *error)
{
    *index = applied_index(replica) + 1;
    return enact(replica, REPLICA__ENTRY__KIND__DIGEST, NULL, NULL, error);
}

enum bobbin_code replica_set_roster(struct replica *replica, Store__Roster roster, struct bobbin_error *error)
{
    roster.index = applied_index(replica) + 1;
    return enact(replica, REPLICA__ENTRY__KIND__ROSTER, &roster.base, NULL, error);
}

bool replica_hand_over(struct replica *replica, uint64_t id)
{
    bool has_gone = consensus_hand_over(replica->consensus, id);
    replica->reign = has_gone ? 0 : replica->reign;
    return has_gone;
}
