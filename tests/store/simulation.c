#include "tests/store/simulation.h"

#include "store/member.h"

#include <sys/param.h>
#include <sys/stat.h>

enum { FIRST_INDEX = 2, HISTORY_MAX = 1 << 14, TERMS_MAX = 1 << 12 };

struct simulation simulation;

static struct {
    uint64_t term, stamp;
    Store__Roster *roster;
} history[HISTORY_MAX];
static uint64_t leaders[TERMS_MAX], stamps;
static struct arena arena, messages;

struct node *node_numbered(uint64_t id)
{
    return &simulation.nodes[id - 1];
}

bool node_leads(struct node *node)
{
    return node->engine != NULL && engine_standing(node->engine).leads;
}

struct node *simulation_leader(void)
{
    struct node *leader = NULL;
    for (struct node *node = simulation.nodes; node < simulation.nodes + NODES; node++)
        leader = node_leads(node) && (leader == NULL || node->entries.term > leader->entries.term) ? node : leader;
    return leader;
}

/* Checking */

static Replica__Entry *read_entry(struct node *node, uint64_t index)
{
    return slot_read(entries_copy(&node->entries, index, &messages), index, node->site, &messages);
}

static void check_entry(struct node *node, uint64_t index)
{
    const Replica__Entry *entry = read_entry(node, index);
    cr_assert(entry != NULL && index < HISTORY_MAX, "seed %u", simulation.seed);
    uint64_t stamp = 0;
    if (entry->kind == REPLICA__ENTRY__KIND__WRITES)
        memcpy(&stamp, entry->data.data, sizeof stamp);
    if (index > simulation.committed) {
        history[index].term = entry->term;
        history[index].stamp = stamp;
        history[index].roster = entry->kind == REPLICA__ENTRY__KIND__ROSTER
                                    ? arena_unpack(&arena, &store__roster__descriptor, entry->data)
                                    : history[index - 1].roster;
        simulation.committed = index;
    }
    if (history[index].term != entry->term || history[index].stamp != stamp)
        cr_assert_fail("seed %u: the committed entry %lu has changed", simulation.seed, index);
}

static void check(struct node *node)
{
    struct standing standing = engine_standing(node->engine);
    for (node->checked = MAX(node->checked, node->entries.marker->index); node->checked < standing.committed;)
        check_entry(node, ++node->checked);
    if (!standing.leads || node->entries.vote_is_unflushed || leaders[standing.term] == node->self.id)
        return;
    cr_assert_eq(leaders[standing.term], 0, "seed %u: two leaders in term %lu", simulation.seed, standing.term);
    leaders[standing.term] = node->self.id;
}

/* The network */

static void send_message(void *context, const char *peer, Replica__Message *message, bool in_line)
{
    (void)peer;
    (void)in_line;
    struct node *node = context;
    message->from = node->self.id;
    message->from_peer = node->self.peer;
    Replica__Message *copy = arena_clone(&messages, message);
    if (copy->says_case == REPLICA__MESSAGE__SAYS_APPEND && copy->append->entry != NULL)
        copy->append->entry = must(read_entry(node, copy->append->entry->index));
    if (simulation.in_flight_count < IN_FLIGHT_MAX)
        simulation.in_flight[simulation.in_flight_count++] = copy;
}

void simulation_drop(size_t which)
{
    memmove(simulation.in_flight + which, simulation.in_flight + which + 1,
            (--simulation.in_flight_count - which) * sizeof *simulation.in_flight);
}

static void flush_all(struct node *node)
{
    while (node->engine != NULL && (node->flushing != NULL || !entries_are_flushed(&node->entries)))
        node_flush(node);
}

void simulation_deliver(size_t which, bool keeps_copy)
{
    const Replica__Message *message = simulation.in_flight[which];
    struct node *sender = node_numbered(message->from), *receiver = node_numbered(message->to);
    if (!keeps_copy)
        simulation_drop(which);
    if (sender->entries.vote_is_unflushed)
        flush_all(sender);
    if (receiver->engine == NULL || (simulation.passes != NULL && !simulation.passes(message)))
        return;
    simulation.restarts += message->says_case == REPLICA__MESSAGE__SAYS_RESTART;
    engine_receive(receiver->engine, message);
    check(receiver);
}

void simulation_tick(void)
{
    simulation.now_ms += ENGINE_TICK_MS;
    for (struct node *node = simulation.nodes; node < simulation.nodes + NODES; node++) {
        if (node->engine == NULL)
            continue;
        engine_tick(node->engine, simulation.now_ms);
        check(node);
    }
}

void simulation_run(int64_t ms)
{
    for (int64_t end_ms = simulation.now_ms + ms; simulation.now_ms < end_ms;) {
        simulation_tick();
        for (int round = 0; round < 8; round++) {
            for (size_t count = simulation.in_flight_count; count > 0; count--)
                simulation_deliver(0, false);
            for (struct node *node = simulation.nodes; node < simulation.nodes + NODES; node++)
                flush_all(node);
        }
    }
}

/* A node */

void node_start(struct node *node)
{
    ASSERT_OK(entries_load(&node->entries, &node->segments, node->site, node->committed, &last_error));
    node->checked = 0;
    node->engine = engine_open(&node->self, &node->entries, (struct outlet){send_message, node}, simulation.now_ms,
                               simulation.seed * NODES + node->self.id + simulation.now_ms);
    check(node);
}

/* What waited for its vote to be flushed never left. */
void node_crash(struct node *node)
{
    for (size_t i = simulation.in_flight_count; i-- > 0 && node->entries.vote_is_unflushed;) {
        if (simulation.in_flight[i]->from == node->self.id)
            simulation_drop(i);
    }
    engine_close(node->engine);
    segments_close(&node->segments);
    entries_free(&node->entries);
    node->engine = NULL;
    node->flushing = NULL;
    node->entries = (struct entries){0};
}

void node_flush(struct node *node)
{
    if (node->flushing == NULL) {
        node->flushing = entries_are_flushed(&node->entries) ? NULL : entries_frame(&node->entries, &messages);
        return;
    }
    struct place place;
    uint64_t spent = MIN(node->committed->index, node->entries.marker->index);
    ASSERT_OK(segments_append(&node->segments, node->flushing, spent, NULL, &place, &last_error));
    entries_note_flushed(&node->entries, node->flushing, place);
    node->flushing = NULL;
    engine_note_flushed(node->engine);
    entries_forget(&node->entries, node->segments.erased_index);
    check(node);
}

static Store__Marker *marker_at(uint64_t index)
{
    Store__Marker *marker = ARENA_NEW(&arena, Store__Marker, STORE__MARKER__INIT);
    marker->index = index;
    marker->term = history[index].term;
    marker->roster = index > 0 ? history[index].roster : ARENA_NEW(&arena, Store__Roster, STORE__ROSTER__INIT);
    return marker;
}

void node_commit(struct node *node)
{
    uint64_t ready = MIN(engine_standing(node->engine).committed, node->entries.flushed);
    if (node->committed->index + 1 < node->entries.first)
        node->committed = marker_at(simulation.committed);
    else if (ready > node->committed->index)
        node->committed = marker_at(ready);
    engine_mark(node->engine, node->committed);
}

uint64_t node_submit(struct node *node, size_t size)
{
    uint8_t *data = memset(arena_alloc(&messages, sizeof stamps + size), 0, sizeof stamps + size);
    stamps++;
    memcpy(data, &stamps, sizeof stamps);
    return engine_submit(node->engine, REPLICA__ENTRY__KIND__WRITES, bytes_of(data, sizeof stamps + size));
}

bool node_change_roster(struct node *leader, uint64_t id)
{
    const struct entries *entries = &leader->entries;
    uint64_t last = entries_last(entries);
    if (id == leader->self.id || engine_standing(leader->engine).committed < last ||
        entries_term_at(entries, last) != entries->term)
        return false;
    Store__Roster next = STORE__ROSTER__INIT;
    Store__Member changed = node_numbered(id)->self;
    const Store__Member *present = roster_find(entries->roster, id);
    if (present != NULL && !present->voter && engine_matched(leader->engine, id) < entries->roster->index)
        return false;
    for (size_t i = 0; i < entries->roster->n_members; i++) {
        if (entries->roster->members[i] != present)
            ARENA_APPEND(&messages, next.members, next.n_members, entries->roster->members[i]);
    }
    changed.voter = present != NULL;
    if (present == NULL || !present->voter)
        ARENA_APPEND(&messages, next.members, next.n_members, &changed);
    next.index = last + 1;
    return engine_submit(leader->engine, REPLICA__ENTRY__KIND__ROSTER, arena_pack(&messages, &next.base)) != 0;
}

void simulation_start(size_t voters, unsigned seed)
{
    simulation = (struct simulation){.seed = seed, .committed = FIRST_INDEX, .now_ms = 1000};
    memset(leaders, 0, sizeof leaders);
    Store__Roster *roster = history[FIRST_INDEX].roster = ARENA_NEW(&arena, Store__Roster, STORE__ROSTER__INIT);
    roster->index = FIRST_INDEX;
    history[FIRST_INDEX].term = 1;
    for (uint64_t id = 1; id <= NODES; id++) {
        struct node *node = node_numbered(id);
        char *name = arena_printf(&arena, "node%lu", id);
        node->self = (Store__Member){PROTOBUF_C_MESSAGE_INIT(&store__member__descriptor), id, name, name, name, true};
        node->site = (struct log_site){scratch_path(name), id, STORE_JOURNAL_MIN};
        mkdir(node->site.data, 0700);
        ASSERT_OK(segments_create(node->site, &last_error));
        if (id <= voters)
            ARENA_APPEND(&arena, roster->members, roster->n_members, &node->self);
    }
    for (uint64_t id = 1; id <= NODES; id++) {
        node_numbered(id)->committed = marker_at(id <= voters ? FIRST_INDEX : 0);
        node_start(node_numbered(id));
    }
}

void simulation_end(void)
{
    for (struct node *node = simulation.nodes; node < simulation.nodes + NODES; node++) {
        if (node->engine != NULL)
            node_crash(node);
    }
    arena_free(&arena);
    arena_free(&messages);
}
