#include "store/replica/founding.h"

#include "base/system.h"
#include "records/message.h"
#include "store/internal.h"
#include "store/replica/engine.h"
#include "store/replica/following.h"

/* libraft sends its snapshot to an empty log only if that does not end at the first entry. */
enum { FIRST_INDEX = 2, FIRST_TERM = 1 };

enum bobbin_code founding_check_support(struct bobbin_error *error)
{
    return engine_check_support(error);
}

static void enrol(Store__State *state, uint64_t cluster, const Store__Member *self, Store__Marker marker)
{
    Store__Membership membership = STORE__MEMBERSHIP__INIT;
    membership.cluster = cluster;
    membership.self = (Store__Member *)self;
    membership.marker = &marker;
    state->membership = heap_clone(&membership);
}

enum bobbin_code founding_begin_cluster(struct store *store, const Store__Member *self, bytes grants,
                                        struct bobbin_error *error)
{
    if (segments_create(following_site(store), error) != BOBBIN_OK)
        return error_code(error);
    Store__Member voter = *self;
    Store__Roster roster = STORE__ROSTER__INIT;
    Store__Marker marker = STORE__MARKER__INIT;
    voter.voter = true;
    roster.members = (Store__Member *[]){&voter};
    roster.n_members = 1;
    roster.index = marker.index = FIRST_INDEX;
    marker.term = FIRST_TERM;
    marker.roster = &roster;
    enrol(store->state, system_random(), self, marker);
    state_set_grants(store->state, grants);
    store->changed = true;
    return store_commit(store, error);
}

enum bobbin_code founding_prepare_member(struct draft *draft, uint64_t cluster, const Store__Member *self,
                                         struct bobbin_error *error)
{
    Store__Marker marker = STORE__MARKER__INIT;
    marker.roster = &(Store__Roster)STORE__ROSTER__INIT;
    enrol(draft->contents.state, cluster, self, marker);
    return segments_create(following_site_of_draft(draft), error);
}

/* The log of a member that is not being served. */
struct stopped_log {
    struct entries entries;
    struct segments segments;
};

static enum bobbin_code open_log(struct stopped_log *log, struct store *store, struct bobbin_error *error)
{
    *log = (struct stopped_log){0};
    return entries_load(&log->entries, &log->segments, following_site(store), member_of(store)->marker, error);
}

static void close_log(struct stopped_log *log)
{
    segments_close(&log->segments);
    entries_free(&log->entries);
}

enum bobbin_code founding_inspect(struct store *store, struct arena *arena, struct log_end *out,
                                  struct bobbin_error *error)
{
    struct stopped_log log;
    enum bobbin_code code = open_log(&log, store, error);
    if (code == BOBBIN_OK) {
        uint64_t last = entries_last(&log.entries);
        *out = (struct log_end){entries_term_at(&log.entries, last), last, arena_clone(arena, log.entries.roster)};
    }
    close_log(&log);
    return code;
}

static enum bobbin_code apply_all(struct store *store, const struct entries *entries, struct bobbin_error *error)
{
    struct arena arena = {0};
    enum bobbin_code code = BOBBIN_OK;
    uint64_t index = member_of(store)->marker->index;
    for (; code == BOBBIN_OK && ++index <= entries_last(entries); arena_reset(&arena)) {
        const Replica__Entry *entry =
            slot_read(entries_copy(entries, index, &arena), index, following_site(store), &arena);
        code = entry == NULL ? following_explain_loss(store, error) : following_apply(store, entry, &arena, error);
    }
    arena_free(&arena);
    return code == BOBBIN_OK ? store_commit(store, error) : code;
}

enum bobbin_code founding_apply_log(struct store *store, struct bobbin_error *error)
{
    struct stopped_log log;
    uint64_t applied = member_of(store)->marker->index;
    enum bobbin_code code = open_log(&log, store, error);
    if (code == BOBBIN_OK && (applied == 0 || applied + 1 < log.entries.first))
        code = error_set(
            error, BOBBIN_UNAVAILABLE,
            "the member in %s had yet to copy its leader's records. Use another, or `bobbin restore` a backup",
            store->directory);
    if (code == BOBBIN_OK) {
        MESSAGE_SET(store->state->membership, leaving, true);
        store->changed = true;
        code = store_commit(store, error);
    }
    if (code == BOBBIN_OK)
        code = apply_all(store, &log.entries, error);
    close_log(&log);
    return code;
}

enum bobbin_code founding_leave_cluster(struct store *store, struct bobbin_error *error)
{
    store__membership__free_unpacked(store->state->membership, NULL);
    store->state->membership = NULL;
    state_set_grants(store->state, (bytes){0});
    store->changed = true;
    return store_commit(store, error) == BOBBIN_OK ? segments_delete(store->directory, error) : error_code(error);
}
