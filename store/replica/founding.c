#include "store/replica/founding.h"

#include "base/system.h"
#include "records/message.h"
#include "store/internal.h"
#include "store/replica/engine.h"
#include "store/replica/following.h"

#include <sys/stat.h>

/* libraft sends its snapshot to an empty log only if that does not end at the first entry. */
enum { FIRST_INDEX = 2, FIRST_TERM = 1 };

enum bobbin_code founding_check_support(struct bobbin_error *error)
{
    return engine_check_support(error);
}

static enum bobbin_code commit(struct store *store, struct bobbin_error *error)
{
    store->changed = true;
    return store_commit(store, error);
}

static void enrol(Store__State *state, uint64_t cluster, const Store__Member *self, Store__Marker marker)
{
    Store__Membership membership = STORE__MEMBERSHIP__INIT;
    membership.cluster = cluster;
    membership.self = (Store__Member *)self;
    membership.marker = &marker;
    Store__Membership *old = state->membership;
    state->membership = heap_clone(&membership);
    store__membership__free_unpacked(old, NULL);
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
    return commit(store, error);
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
    struct log_site site;
    struct entries entries;
    struct segments segments;
    uint64_t applied;
};

/* Whatever the outcome, the caller must close it. */
static enum bobbin_code open_log(struct stopped_log *log, const char *directory, const Store__State *state,
                                 struct bobbin_error *error)
{
    const Store__Marker *marker = state->membership->marker;
    *log = (struct stopped_log){.site = {directory, state->store_id, 0}, .applied = marker->index};
    if (!state->membership->drained)
        return entries_load(&log->entries, &log->segments, log->site, marker, error);
    entries_restart(&log->entries, marker);
    return BOBBIN_OK;
}

static void close_log(struct stopped_log *log)
{
    segments_close(&log->segments);
    entries_free(&log->entries);
}

static bool follows_records(const struct stopped_log *log)
{
    return log->applied > 0 && log->applied + 1 >= log->entries.first;
}

enum bobbin_code founding_inspect(struct store *store, struct arena *arena, struct log_end *out,
                                  struct bobbin_error *error)
{
    struct stopped_log log;
    struct stat newest = {0};
    const Store__Membership *membership = member_of(store);
    enum bobbin_code code = open_log(&log, store->directory, store->state, error);
    if (code == BOBBIN_OK && log.segments.count > 0)
        fstat(log.segments.newest.fd, &newest);
    if (code == BOBBIN_OK) {
        uint64_t last = entries_last(&log.entries);
        *out = (struct log_end){entries_term_at(&log.entries, last), last, arena_clone(arena, log.entries.roster),
                                membership->has_written_ms ? membership->written_ms : newest.st_mtime * 1000,
                                follows_records(&log)};
    }
    close_log(&log);
    return code;
}

typedef enum bobbin_code entry_visit(void *context, const Replica__Entry *entry, struct arena *arena,
                                     struct bobbin_error *error);

static enum bobbin_code visit_unapplied(const char *directory, const Store__State *state, entry_visit *visit,
                                        void *context, struct bobbin_error *error)
{
    struct stopped_log log;
    struct arena arena = {0};
    enum bobbin_code code = open_log(&log, directory, state, error);
    if (code == BOBBIN_OK && !follows_records(&log))
        code = error_set(error, BOBBIN_UNAVAILABLE, "the member in %s has not copied its leader's records", directory);
    for (uint64_t index = log.applied + 1; code == BOBBIN_OK && index <= entries_last(&log.entries); index++) {
        const Replica__Entry *entry = slot_read(entries_copy(&log.entries, index, &arena), index, log.site, &arena);
        code = entry == NULL ? segments_explain_damage(&log.segments, error) : visit(context, entry, &arena, error);
        arena_reset(&arena);
    }
    arena_free(&arena);
    close_log(&log);
    return code;
}

static enum bobbin_code visit_writes(void *context, const Replica__Entry *entry, struct arena *arena,
                                     struct bobbin_error *error)
{
    const struct writes_visitor *visitor = context;
    if (!following_has_writes(entry))
        return BOBBIN_OK;
    const Store__Frame *frame = arena_unpack(arena, &store__frame__descriptor, entry->data);
    return frame == NULL ? error_set(error, BOBBIN_DAMAGED, "an entry of the log cannot be decoded")
                         : visitor->visit(visitor->context, frame, entry->data.len, error);
}

enum bobbin_code founding_visit_log(const char *directory, const Store__State *state, struct writes_visitor visitor,
                                    struct bobbin_error *error)
{
    return visit_unapplied(directory, state, visit_writes, &visitor, error);
}

static enum bobbin_code apply(void *store, const Replica__Entry *entry, struct arena *arena, struct bobbin_error *error)
{
    return following_apply(store, entry, arena, error);
}

enum bobbin_code founding_apply_log(struct store *store, struct bobbin_error *error)
{
    struct arena arena = {0};
    struct log_end end;
    enum bobbin_code code = founding_inspect(store, &arena, &end, error);
    arena_free(&arena);
    if (code != BOBBIN_OK)
        return code;
    MESSAGE_SET(store->state->membership, written_ms, end.written_ms);
    MESSAGE_SET(store->state->membership, leaving, true);
    if (commit(store, error) != BOBBIN_OK ||
        visit_unapplied(store->directory, store->state, apply, store, error) != BOBBIN_OK)
        return error_code(error);
    MESSAGE_SET(store->state->membership, drained, true);
    return commit(store, error);
}

enum bobbin_code founding_fence(struct store *store, struct counter_terms terms, struct counters *out,
                                struct bobbin_error *error)
{
    *out = counters_read(store);
    counters_advance_epoch(out, terms, store);
    counters_advance_sequence(out, terms, store);
    counters_advance_generation(store->state->generation, store_claim(store).claimant == CLAIMANT_CLIENT, store);
    state_forget_clients(store->state);
    return commit(store, error);
}

enum bobbin_code founding_leave_cluster(struct store *store, struct bobbin_error *error)
{
    if (segments_delete(store->directory, error) != BOBBIN_OK)
        return error_code(error);
    state_leave_cluster(store->state);
    return commit(store, error);
}
