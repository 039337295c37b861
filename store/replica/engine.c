/* This drives raft_step rather than libraft's own disk and network layer, which keeps thousands of entries in memory
 * whatever their size, and has no TLS. libraft never sees an entry's data, unless it is a roster. */
#include "store/replica/engine.h"

#include "store/member.h"
#include "store/replica/dialect.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    SMALL_ENTRY_BYTES = 8 << 10,
    RETREAT_MS = 5 * ENGINE_ELECTION_MS, /* Time for the others to hold two elections. */
    GRUDGE_MS = 3600 * 1000,
};

struct engine {
    struct raft raft;
    struct entries *entries;
    struct outlet outlet;
    int64_t now_ms, heartbeat_ms;
    uint64_t committed;      /* libraft's own can fall back. */
    uint64_t flushed;        /* As libraft has been told. */
    uint64_t settled_roster; /* Likewise. */
    bool is_restarting;
    struct raft_snapshot_metadata restart;

    uint64_t headway; /* The sum of what the followers have flushed. */
    int64_t headway_ms, patience_ms;
    int64_t silent_until_ms;
};

enum bobbin_code engine_check_support(struct bobbin_error *error)
{
    (void)error;
    return BOBBIN_OK;
}

/* Sending */

static void say(struct engine *engine, uint64_t to, const char *peer, Replica__Message *message, bool in_line)
{
    message->to = to;
    if (engine->now_ms >= engine->silent_until_ms)
        engine->outlet.send(engine->outlet.context, peer, message, in_line);
}

/* An entry a message. That bounds their size, and libraft misplaces a roster that is not the first of a batch. */
static void send_entries(struct engine *engine, const struct raft_message *order, Replica__Message *message)
{
    Replica__Append *append = message->append;
    for (unsigned i = 0; i < order->append_entries.n_entries; i++) {
        const struct slot *slot = entries_at(engine->entries, append->previous_index + 1);
        Replica__Entry entry = REPLICA__ENTRY__INIT;
        entry.index = append->previous_index + 1;
        entry.term = slot->term;
        entry.kind = slot->kind;
        entry.has_data = slot->data.data != NULL && slot->data.len <= SMALL_ENTRY_BYTES;
        entry.data = entry.has_data ? slot->data : (bytes){0};
        append->entry = &entry;
        say(engine, order->server_id, order->server_address, message, true);
        append->entry = NULL;
        append->previous_index = entry.index;
        append->previous_term = entry.term;
    }
}

static void send_message(struct engine *engine, const struct raft_message *order)
{
    struct utterance utterance;
    Replica__Message *message = dialect_from_raft(order, &utterance);
    bool has_entries = order->type == RAFT_APPEND_ENTRIES && order->append_entries.n_entries > 0;
    /* The ring may have dropped entries since libraft last heard of it. */
    if (order->type == RAFT_INSTALL_SNAPSHOT ||
        (has_entries && entries_at(engine->entries, message->append->previous_index + 1) == NULL)) {
        message->says_case = REPLICA__MESSAGE__SAYS_RESTART;
        message->restart = engine->entries->marker;
    } else if (has_entries) {
        send_entries(engine, order, message);
        return;
    }
    /* libraft keeps its term from a trial candidate, so one with the best log and an old term could never win. */
    if (order->type == RAFT_REQUEST_VOTE_RESULT)
        message->term = MAX(message->term, engine->entries->term);
    bool in_line =
        order->type == RAFT_APPEND_ENTRIES || order->type == RAFT_INSTALL_SNAPSHOT || order->type == RAFT_TIMEOUT_NOW;
    say(engine, order->server_id, order->server_address, message, in_line);
}

/* A heartbeat that fits any log, so it can overtake a large entry which would hold the others up. */
static void send_pulses(struct engine *engine)
{
    const Store__Roster *roster = engine->entries->roster;
    Replica__Message message = REPLICA__MESSAGE__INIT;
    message.term = engine->entries->term;
    message.says_case = REPLICA__MESSAGE__SAYS_APPEND;
    message.append = &(Replica__Append)REPLICA__APPEND__INIT;
    for (size_t i = 0; i < roster->n_members; i++) {
        if (roster->members[i]->id != engine->raft.id)
            say(engine, roster->members[i]->id, roster->members[i]->peer, &message, false);
    }
}

/* Stepping */

/* What an event brings along for the entries. */
struct cargo {
    const Replica__Entry *entry;
    const Store__Marker *restart;
};

static void take_entry(struct engine *engine, const struct raft_update *update, const Replica__Entry *brought)
{
    Replica__Entry entry = REPLICA__ENTRY__INIT;
    entry.kind = REPLICA__ENTRY__KIND__BARRIER; /* libraft's own, on winning an election. */
    entry = brought != NULL ? *brought : entry;
    entry.index = update->entries.index;
    entry.term = update->entries.batch->term;
    entries_add(engine->entries, &entry);
    engine->flushed = MIN(engine->flushed, entry.index - 1);
    raft_free(update->entries.batch->batch);
}

static bool step_once(struct engine *engine, struct raft_event event, struct cargo cargo)
{
    struct raft_update update;
    event.time = (raft_time)engine->now_ms;
    if (raft_step(&engine->raft, &event, &update) != 0)
        return false;
    entries_vote(engine->entries, raft_current_term(&engine->raft), raft_voted_for(&engine->raft));
    if (update.flags & (RAFT_UPDATE_ENTRIES))
        take_entry(engine, &update, cargo.entry);
    if (update.flags & (RAFT_UPDATE_SNAPSHOT)) {
        entries_restart(engine->entries, cargo.restart);
        engine->restart = update.snapshot.metadata;
        engine->is_restarting = true;
    }
    for (unsigned i = 0; i < update.messages.n; i++)
        send_message(engine, &update.messages.batch[i]);
    engine->committed = MAX(engine->committed, raft_commit_index(&engine->raft));
    return true;
}

static bool step(struct engine *engine, struct raft_event event, struct cargo cargo)
{
    if (!step_once(engine, event, cargo))
        return false;
    const Store__Roster *roster = engine->entries->roster;
    if (roster->index == engine->settled_roster || roster->index > engine->committed)
        return true;
    engine->settled_roster = roster->index;
    event = (struct raft_event){.type = RAFT_CONFIGURATION, .configuration = {roster->index, dialect_roster(roster)}};
    return step_once(engine, event, (struct cargo){0});
}

/* Apart from running out of memory, libraft fails these only on finding that a committed entry has changed. */
static void step_surely(struct engine *engine, struct raft_event event, struct cargo cargo)
{
    if (!step(engine, event, cargo))
        abort();
}

/* libraft lets a lone voter lead without a new term, which could give a second entry the same index and term. */
static void choose_first_term(struct entries *entries, uint64_t self)
{
    if (entries->term < entries->marker->term)
        entries_vote(entries, entries->marker->term, 0);
    if (roster_votes_alone(entries->roster, self))
        entries_vote(entries, entries->term + 1, self);
}

static void start(struct engine *engine)
{
    struct entries *entries = engine->entries;
    struct raft_entry *all = must(calloc(entries->count + 1, sizeof *all));
    for (size_t i = 0; i < entries->count; i++)
        all[i] = dialect_entry(entries->slots[i].term, entries->slots[i].kind, entries->slots[i].data);
    struct raft_snapshot_metadata marker = dialect_marker(entries->marker);
    struct raft_event event = {
        .type = RAFT_START,
        .start = {entries->term, entries->vote, marker.index > 0 ? &marker : NULL, entries->first, all, entries->count},
    };
    step_surely(engine, event, (struct cargo){0});
    for (size_t i = 0; i < event.start.n_entries; i++)
        raft_free(all[i].batch);
    free(all);
}

struct engine *engine_open(const Store__Member *self, struct entries *entries, struct outlet outlet, int64_t now_ms,
                           unsigned seed)
{
    struct engine *engine = must(calloc(1, sizeof *engine));
    engine->entries = entries;
    engine->outlet = outlet;
    engine->now_ms = now_ms;
    engine->patience_ms = ENGINE_STALL_MS;
    engine->flushed = entries->flushed;
    must(raft_init(&engine->raft, NULL, NULL, self->id, self->peer) == 0 ? engine : NULL);
    engine->raft.tracer = NULL; /* With one, libraft formats a line for every step, even if nobody reads it. */
    raft_seed(&engine->raft, seed);
    raft_set_election_timeout(&engine->raft, ENGINE_ELECTION_MS);
    raft_set_heartbeat_timeout(&engine->raft, ENGINE_TICK_MS);
    raft_set_install_snapshot_timeout(&engine->raft, ENGINE_ELECTION_MS); /* Ours is only a marker. */
    raft_set_pre_vote(&engine->raft, true);
    choose_first_term(entries, self->id);
    start(engine);
    return engine;
}

void engine_close(struct engine *engine)
{
    if (engine == NULL)
        return;
    if (engine->is_restarting)
        raft_configuration_close(&engine->restart.configuration);
    raft_close(&engine->raft, NULL);
    free(engine);
}

static bool is_stalled(struct engine *engine)
{
    const Store__Roster *roster = engine->entries->roster;
    uint64_t headway = 0;
    for (size_t i = 0; i < roster->n_members; i++) {
        if (roster->members[i]->voter && roster->members[i]->id != engine->raft.id)
            headway += engine_matched(engine, roster->members[i]->id);
    }
    bool waits = raft_state(&engine->raft) == RAFT_LEADER && engine->committed < engine->entries->flushed;
    if (!waits || headway != engine->headway)
        engine->headway_ms = engine->now_ms;
    engine->headway = headway;
    return engine->now_ms - engine->headway_ms >= engine->patience_ms;
}

/* Heartbeats can pass where entries do not, as behind a wrong MTU, and Raft would keep such a leader for ever. So it
 * falls silent until the others have elected one. It waits twice as long next time, in case the network is just slow.
 */
static void retreat_if_stalled(struct engine *engine)
{
    if (is_stalled(engine)) {
        engine->headway_ms = engine->now_ms;
        engine->silent_until_ms = engine->now_ms + RETREAT_MS;
        engine->patience_ms *= 2;
    } else if (engine->now_ms - engine->silent_until_ms > GRUDGE_MS) {
        engine->patience_ms = ENGINE_STALL_MS;
    }
}

/* libraft slows down to a follower that it has not heard from since the last timeout, so each one asks them all. */
void engine_tick(struct engine *engine, int64_t now_ms)
{
    engine->now_ms = now_ms;
    if (raft_state(&engine->raft) == RAFT_LEADER && now_ms - engine->heartbeat_ms < ENGINE_HEARTBEAT_MS)
        return;
    engine->heartbeat_ms = now_ms;
    retreat_if_stalled(engine);
    raft_set_heartbeat_timeout(&engine->raft, 0);
    step_surely(engine, (struct raft_event){.type = RAFT_TIMEOUT}, (struct cargo){0});
    raft_set_heartbeat_timeout(&engine->raft, ENGINE_TICK_MS);
    if (raft_state(&engine->raft) == RAFT_LEADER)
        send_pulses(engine);
}

void engine_note_flushed(struct engine *engine)
{
    const struct entries *entries = engine->entries;
    if (engine->is_restarting && !entries->restart_is_unflushed) {
        engine->is_restarting = false;
        engine->flushed = engine->restart.index;
        struct raft_event event = {.type = RAFT_PERSISTED_SNAPSHOT, .persisted_snapshot = {engine->restart, 0, true}};
        step_surely(engine, event, (struct cargo){0});
    }
    if (engine->is_restarting || entries->flushed <= engine->flushed)
        return;
    engine->flushed = entries->flushed;
    struct raft_event event = {.type = RAFT_PERSISTED_ENTRIES, .persisted_entries.index = entries->flushed};
    step_surely(engine, event, (struct cargo){0});
}

void engine_mark(struct engine *engine, const Store__Marker *marker)
{
    struct entries *entries = engine->entries;
    if (entries->restart_is_unflushed || marker->index <= entries->marker->index ||
        marker->index > MIN(engine->committed, entries->flushed))
        return;
    entries_mark(entries, marker);
    struct raft_event event = {.type = RAFT_SNAPSHOT,
                               .snapshot = {dialect_marker(marker), marker->index + 1 - entries->first}};
    step_surely(engine, event, (struct cargo){0});
}

/* Receiving */

static void pass_on(struct engine *engine, const Replica__Message *message)
{
    struct cargo cargo = {
        .entry = message->says_case == REPLICA__MESSAGE__SAYS_APPEND ? message->append->entry : NULL,
        .restart = message->says_case == REPLICA__MESSAGE__SAYS_RESTART ? message->restart : NULL,
    };
    struct raft_entry entry;
    struct raft_message heard = dialect_to_raft(message, &entry);
    step_surely(engine, (struct raft_event){.type = RAFT_RECEIVE, .receive.message = &heard}, cargo);
}

/* libraft's own answer has an index that was never set, which the sender would believe if it led again by then. */
static void tell_term(struct engine *engine, const Replica__Message *outdated)
{
    Replica__Message message = REPLICA__MESSAGE__INIT;
    message.term = engine->entries->term;
    message.says_case = REPLICA__MESSAGE__SAYS_APPENDED;
    message.appended = &(Replica__Appended)REPLICA__APPENDED__INIT;
    say(engine, outdated->from, outdated->from_peer, &message, false);
}

static void receive_append(struct engine *engine, const Replica__Message *message)
{
    const Store__Marker *marker = engine->entries->marker;
    Replica__Message bare = *message;
    Replica__Append append = *message->append;
    bare.append = &append;
    append.entry = NULL;
    /* libraft rejects what comes before its entries, though all that is committed must match. */
    bool is_history = append.previous_index > 0 && append.previous_index < marker->index;
    if (is_history) {
        append.previous_index = marker->index;
        append.previous_term = marker->term;
    }
    /* It must learn that one roster is committed before it takes the next, or it could fall back past both. */
    if (is_history || (message->append->entry != NULL && message->append->entry->kind == REPLICA__ENTRY__KIND__ROSTER))
        pass_on(engine, &bare);
    if (!is_history)
        pass_on(engine, message);
}

/* A candidate asks only its voters, so this member may have been given a vote and not heard of it. libraft would keep
 * it from voting, and then perhaps nobody could ever tell it. */
static void receive_candidacy(struct engine *engine, const Replica__Message *message)
{
    struct raft_configuration *configuration = &engine->raft.configuration;
    struct raft_server *own = NULL;
    for (unsigned i = 0; i < configuration->n; i++)
        own = configuration->servers[i].id == engine->raft.id ? &configuration->servers[i] : own;
    if (own == NULL || own->role == RAFT_VOTER) {
        pass_on(engine, message);
        return;
    }
    Replica__Message urgent = *message;
    Replica__Candidacy candidacy = *message->candidacy;
    urgent.candidacy = &candidacy;
    candidacy.invited = true; /* Without a vote it has no timer, and believes in its last leader for ever. */
    own->role = RAFT_VOTER;
    pass_on(engine, &urgent);
    own->role = RAFT_STANDBY;
}

/* Connections that overlap can deliver a rejection late, and libraft asserts that it is not. */
static bool is_late_rejection(const struct engine *engine, const Replica__Message *message)
{
    return message->term == engine->entries->term && message->appended->rejected > 0 &&
           message->appended->last_index < engine_matched(engine, message->from);
}

void engine_receive(struct engine *engine, const Replica__Message *message)
{
    bool is_outdated = message->term < engine->entries->term;
    switch (message->says_case) {
    case REPLICA__MESSAGE__SAYS_APPEND:
        (is_outdated ? tell_term : receive_append)(engine, message);
        break;
    case REPLICA__MESSAGE__SAYS_RESTART:
        if (!engine->is_restarting)
            (is_outdated ? tell_term : pass_on)(engine, message);
        break;
    case REPLICA__MESSAGE__SAYS_APPENDED:
        if (!is_late_rejection(engine, message))
            pass_on(engine, message);
        break;
    case REPLICA__MESSAGE__SAYS_VOTE: /* To anyone else libraft would take a trial's term for a real one. */
        if (raft_state(&engine->raft) == RAFT_CANDIDATE)
            pass_on(engine, message);
        break;
    case REPLICA__MESSAGE__SAYS_CANDIDACY:
        receive_candidacy(engine, message);
        break;
    case REPLICA__MESSAGE__SAYS_TAKE_OVER:
        pass_on(engine, message);
        break;
    default:
        break;
    }
}

/* Leading */

uint64_t engine_submit(struct engine *engine, Replica__Entry__Kind kind, bytes data)
{
    Replica__Entry entry = REPLICA__ENTRY__INIT;
    entry.kind = kind;
    entry.data = data;
    struct raft_entry submitted = dialect_entry(engine->entries->term, kind, data);
    if (step(engine, (struct raft_event){.type = RAFT_SUBMIT, .submit = {&submitted, 1}},
             (struct cargo){.entry = &entry}))
        return entries_last(engine->entries);
    raft_free(submitted.batch);
    return 0;
}

uint64_t engine_matched(const struct engine *engine, uint64_t id)
{
    raft_index index;
    return raft_match_index(&engine->raft, id, &index) == 0 ? index : 0;
}

/* To one that lags, libraft would say it too early, and only once. */
bool engine_hand_over(struct engine *engine, uint64_t id)
{
    return engine_matched(engine, id) == entries_last(engine->entries) &&
           step(engine, (struct raft_event){.type = RAFT_TRANSFER, .transfer.server_id = id}, (struct cargo){0});
}

struct standing engine_standing(struct engine *engine)
{
    raft_id leader;
    raft_leader(&engine->raft, &leader, &(const char *){0});
    return (struct standing){
        .term = engine->entries->term,
        .leader = leader,
        .leads = raft_state(&engine->raft) == RAFT_LEADER,
        .hands_over = raft_transferee(&engine->raft) != 0,
        .retreats = engine->now_ms < engine->silent_until_ms,
        .committed = engine->committed,
    };
}
