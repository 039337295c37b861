#include "store/replica/internal.h"

#include "base/log.h"
#include "base/system.h"
#include "records/message.h"
#include "store/member.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { HELD_MAX = 256, AWAIT_MS = 5000, HAND_OVER_MS = 1000, HAND_OVER_POLL_MS = 2 };

static struct outlook look(struct consensus *consensus)
{
    const struct entries *entries = &consensus->entries;
    struct standing standing = engine_standing(consensus->engine);
    return (struct outlook){standing, entries->first, entries_last(entries), MIN(standing.committed, entries->flushed),
                            consensus->is_full};
}

static void log_leader(const struct consensus *consensus, struct standing now, struct standing before)
{
    const Store__Member *leader = roster_find(consensus->entries.roster, now.leader);
    if (now.retreats && !before.retreats)
        log_line(LOG_WARNING, "giving up the lead: the others answer but store nothing. Check their disks, and the "
                              "network's MTU");
    if (leader != NULL && now.leader != before.leader)
        log_line(LOG_INFO, "%s leads the cluster in term %" PRIu64, leader->name, now.term);
    else if (now.leader == 0 && before.leader != 0 && !now.hands_over)
        log_line(LOG_WARNING, "this member knows no leader");
}

/* Says whether the caller's wait is over. A follower's store is left to find new entries by itself, so that it applies
 * many at once. */
static bool take_stock(struct consensus *consensus)
{
    struct outlook now = look(consensus), before = consensus->noticed;
    consensus->noticed = now;
    log_leader(consensus, now.standing, before.standing);
    if (flusher_is_wanted(consensus))
        pthread_cond_signal(&consensus->unflushed);
    bool has_changed = now.standing.leads != before.standing.leads || now.is_full != before.is_full ||
                       consensus->fault.code != BOBBIN_OK;
    if (has_changed || (consensus->awaited == 0 && now.standing.leads && now.ready > before.ready))
        consensus->alert.raise(consensus->alert.context);
    return has_changed || (consensus->awaited != 0 && now.ready >= consensus->awaited);
}

void consensus_notice(struct consensus *consensus)
{
    if (take_stock(consensus))
        pthread_cond_signal(&consensus->progress);
}

void consensus_send(void *context, const char *peer, Replica__Message *message, bool in_line)
{
    struct consensus *consensus = context;
    struct arena *arena = &consensus->held_arena;
    if (message->says_case == REPLICA__MESSAGE__SAYS_RESTART && gossip_must_wait_its_turn(consensus, message->to))
        return;
    message->cluster = consensus->cluster;
    message->from = consensus->self->id;
    message->from_peer = consensus->self->peer;
    if (!consensus->entries.vote_is_unflushed || message->says_case == REPLICA__MESSAGE__SAYS_HEALTH) {
        links_send(consensus->links, peer, message, in_line);
    } else if (consensus->held_count < HELD_MAX) {
        struct held held = {arena_printf(arena, "%s", peer), arena_clone(arena, message), in_line};
        ARENA_APPEND(arena, consensus->held, consensus->held_count, held);
    }
}

/* Receiving */

/* A leader stops writing to a member that it removes, which would go on standing for election. */
static void tell_if_removed(struct consensus *consensus, const Replica__Message *heard)
{
    const Store__Roster *roster = consensus->entries.roster;
    if (roster_find(roster, heard->from) != NULL || roster->index > engine_standing(consensus->engine).committed)
        return;
    Replica__Message message = REPLICA__MESSAGE__INIT;
    message.to = heard->from;
    message.says_case = REPLICA__MESSAGE__SAYS_REMOVED;
    message.removed = roster->index;
    consensus_send(consensus, heard->from_peer, &message, false);
}

/* A roster that is older than this member's own may be from before it joined. */
static void hear_of_removal(struct consensus *consensus, uint64_t roster_index)
{
    const Store__Roster *roster = consensus->entries.roster;
    if (roster_index > roster->index && roster_find(roster, consensus->self->id) != NULL)
        error_format(&consensus->fault, BOBBIN_FENCED,
                     "%s has been removed from its cluster. Its directory %s can be deleted", consensus->self->name,
                     consensus->site.data);
}

static void receive(void *context, const Replica__Message *message, bool may_wait)
{
    struct consensus *consensus = context;
    const Replica__Entry *entry = message->says_case == REPLICA__MESSAGE__SAYS_APPEND ? message->append->entry : NULL;
    if (message->cluster != consensus->cluster || message->to != consensus->self->id ||
        (entry != NULL && !entry_is_well_formed(entry)))
        return;
    pthread_mutex_lock(&consensus->mutex);
    if (message->says_case == REPLICA__MESSAGE__SAYS_HEALTH) {
        gossip_hear(consensus, message->from, message->health);
        tell_if_removed(consensus, message);
    } else if (message->says_case == REPLICA__MESSAGE__SAYS_REMOVED) {
        hear_of_removal(consensus, message->removed);
    } else {
        engine_receive(consensus->engine, message);
    }
    if (may_wait)
        flusher_stand_in(consensus, NULL);
    bool ends_wait = take_stock(consensus);
    pthread_mutex_unlock(&consensus->mutex);
    if (ends_wait) /* Any sooner, and the caller would wake up only to wait for the lock. */
        pthread_cond_signal(&consensus->progress);
}

static void *run_ticker(void *context)
{
    struct consensus *consensus = context;
    pthread_mutex_lock(&consensus->mutex);
    while (!consensus->stopping) {
        consensus->now_ms = system_now_ms();
        engine_tick(consensus->engine, consensus->now_ms);
        gossip_tick(consensus);
        consensus_notice(consensus);
        system_wait_until(&consensus->stop, &consensus->mutex, consensus->now_ms + ENGINE_TICK_MS);
    }
    pthread_mutex_unlock(&consensus->mutex);
    return NULL;
}

/* Reading */

Replica__Entry *consensus_read(struct consensus *consensus, uint64_t index, struct arena *arena)
{
    pthread_mutex_lock(&consensus->mutex);
    struct slot slot = entries_copy(&consensus->entries, index, arena);
    pthread_mutex_unlock(&consensus->mutex);
    return slot_read(slot, index, consensus->site, arena);
}

/* Without an entry that the disk has lost, a follower gets the marker in its place. */
static bool fill(void *context, Replica__Entry *entry, struct arena *arena)
{
    struct consensus *consensus = context;
    const Replica__Entry *found = consensus_read(consensus, entry->index, arena);
    if (found != NULL) {
        MESSAGE_SET(entry, data, found->data);
        return found->term == entry->term;
    }
    pthread_mutex_lock(&consensus->mutex);
    entries_forget(&consensus->entries, MIN(entry->index, consensus->store_index));
    pthread_mutex_unlock(&consensus->mutex);
    return false;
}

/* Its life */

static void free_consensus(struct consensus *consensus)
{
    links_close(consensus->links);
    engine_close(consensus->engine);
    segments_close(&consensus->segments);
    entries_free(&consensus->entries);
    for (size_t i = 0; i < COUNT_OF(consensus->news); i++)
        replica__health__free_unpacked(consensus->news[i].health, NULL);
    store__member__free_unpacked(consensus->self, NULL);
    arena_free(&consensus->held_arena);
    arena_free(&consensus->frame_arena);
    free(consensus);
}

static void start(struct consensus *consensus)
{
    pthread_mutex_lock(&consensus->mutex);
    links_start(consensus->links);
    consensus->now_ms = system_now_ms();
    consensus->engine = engine_open(consensus->self, &consensus->entries, (struct outlet){consensus_send, consensus},
                                    consensus->now_ms, (unsigned)system_random());
    consensus->flusher = system_start_thread(flusher_run, consensus);
    consensus->ticker = system_start_thread(run_ticker, consensus);
    pthread_mutex_unlock(&consensus->mutex);
}

enum bobbin_code consensus_open(const Store__Membership *membership, struct log_site site, struct identity identity,
                                struct alert alert, struct consensus **out, struct bobbin_error *error)
{
    if (engine_check_support(error) != BOBBIN_OK)
        return error_code(error);
    struct consensus *consensus = must(malloc(sizeof *consensus));
    *consensus = (struct consensus){
        .cluster = membership->cluster,
        .self = heap_clone(membership->self),
        .site = site,
        .alert = alert,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .unflushed = PTHREAD_COND_INITIALIZER,
        .progress = PTHREAD_COND_INITIALIZER,
        .stop = PTHREAD_COND_INITIALIZER,
        .store_index = membership->marker->index,
        .news[0].id = membership->self->id,
    };
    struct link_handlers handlers = {receive, fill, consensus};
    if (entries_load(&consensus->entries, &consensus->segments, site, membership->marker, error) != BOBBIN_OK ||
        links_open(consensus->self->peer, identity, handlers, &consensus->links, error) != BOBBIN_OK) {
        free_consensus(consensus);
        return error_code(error);
    }
    start(consensus);
    *out = consensus;
    return BOBBIN_OK;
}

void consensus_close(struct consensus *consensus)
{
    if (consensus == NULL)
        return;
    links_stop(consensus->links);
    pthread_mutex_lock(&consensus->mutex);
    consensus->stopping = true;
    pthread_cond_broadcast(&consensus->stop);
    pthread_cond_signal(&consensus->unflushed);
    pthread_mutex_unlock(&consensus->mutex);
    pthread_join(consensus->ticker, NULL);
    pthread_join(consensus->flusher, NULL);
    free_consensus(consensus);
}

/* The caller's side */

enum bobbin_code consensus_look(struct consensus *consensus, struct outlook *out, struct bobbin_error *error)
{
    pthread_mutex_lock(&consensus->mutex);
    *out = look(consensus);
    enum bobbin_code code = consensus->fault.code;
    if (code != BOBBIN_OK)
        *error = consensus->fault;
    pthread_mutex_unlock(&consensus->mutex);
    return code;
}

void consensus_report(struct consensus *consensus, const Replica__Health *health)
{
    pthread_mutex_lock(&consensus->mutex);
    gossip_hear(consensus, consensus->self->id, health);
    pthread_mutex_unlock(&consensus->mutex);
}

void consensus_mark(struct consensus *consensus, const Store__Marker *marker)
{
    pthread_mutex_lock(&consensus->mutex);
    consensus->store_index = marker->index;
    engine_mark(consensus->engine, marker);
    pthread_mutex_unlock(&consensus->mutex);
}

static bool leads_in(struct consensus *consensus, uint64_t term)
{
    struct standing standing = engine_standing(consensus->engine);
    return standing.leads && standing.term == term && consensus->fault.code == BOBBIN_OK;
}

static uint64_t submit(struct consensus *consensus, uint64_t term, Replica__Entry__Kind kind, bytes data)
{
    return leads_in(consensus, term) ? engine_submit(consensus->engine, kind, data) : 0;
}

bool consensus_open_term(struct consensus *consensus, uint64_t term)
{
    pthread_mutex_lock(&consensus->mutex);
    uint64_t index = submit(consensus, term, REPLICA__ENTRY__KIND__BARRIER, (bytes){0});
    consensus_notice(consensus);
    pthread_mutex_unlock(&consensus->mutex);
    return index != 0;
}

/* The entry is on its way to the followers, so they flush it while this member does. */
uint64_t consensus_propose(struct consensus *consensus, uint64_t term, Replica__Entry__Kind kind, bytes data,
                           const struct chore *chore)
{
    pthread_mutex_lock(&consensus->mutex);
    uint64_t index = consensus->awaited = submit(consensus, term, kind, data);
    if (index != 0) {
        flusher_stand_in(consensus, chore);
        consensus_notice(consensus);
    }
    pthread_mutex_unlock(&consensus->mutex);
    return index;
}

/* Followers can answer heartbeats and yet flush nothing. */
bool consensus_await(struct consensus *consensus, uint64_t term, uint64_t index)
{
    int64_t deadline_ms = system_now_ms() + AWAIT_MS;
    vigil_begin(&consensus->vigil);
    pthread_mutex_lock(&consensus->mutex);
    while (look(consensus).ready < index && leads_in(consensus, term) && !consensus->is_full &&
           vigil_wait_until(&consensus->vigil, &consensus->progress, &consensus->mutex, deadline_ms))
        continue;
    consensus->awaited = 0;
    bool is_ready = look(consensus).ready >= index && entries_term_at(&consensus->entries, index) == term;
    pthread_mutex_unlock(&consensus->mutex);
    return is_ready;
}

/* It waits for the heir to lead, which may take this member's vote. */
bool consensus_hand_over(struct consensus *consensus, uint64_t id)
{
    int64_t deadline_ms = system_now_ms() + HAND_OVER_MS;
    pthread_mutex_lock(&consensus->mutex);
    struct standing standing = engine_standing(consensus->engine);
    bool is_due = standing.leads && (id != 0 || gossip_has_heir(consensus));
    while (is_due && (standing.leads || standing.leader == 0) && system_now_ms() < deadline_ms) {
        gossip_hand_over(consensus, id);
        system_wait_until(&consensus->progress, &consensus->mutex, system_now_ms() + HAND_OVER_POLL_MS);
        standing = engine_standing(consensus->engine);
    }
    pthread_mutex_unlock(&consensus->mutex);
    return !standing.leads;
}

struct cluster_view consensus_view(struct consensus *consensus, struct arena *arena)
{
    pthread_mutex_lock(&consensus->mutex);
    struct cluster_view view = {.standing = engine_standing(consensus->engine),
                                .roster = arena_clone(arena, consensus->entries.roster)};
    view.roster->n_members = MIN(view.roster->n_members, CONSENSUS_MEMBERS_MAX);
    for (size_t i = 0; i < view.roster->n_members; i++) {
        const Store__Member *member = view.roster->members[i];
        Replica__Health health = gossip_health(consensus, member->id);
        view.sightings[i] =
            (struct sighting){member, arena_clone(arena, &health), engine_matched(consensus->engine, member->id)};
    }
    pthread_mutex_unlock(&consensus->mutex);
    return view;
}

void consensus_begin_erasing(struct consensus *consensus)
{
    pthread_mutex_lock(&consensus->mutex);
    consensus->erasure = ERASURE_WANTED;
    pthread_cond_signal(&consensus->unflushed);
    pthread_mutex_unlock(&consensus->mutex);
}

bool consensus_is_erasing(struct consensus *consensus)
{
    pthread_mutex_lock(&consensus->mutex);
    bool is_erasing = consensus->erasure != ERASURE_NONE;
    pthread_mutex_unlock(&consensus->mutex);
    return is_erasing;
}
