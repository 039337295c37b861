#include "store/replica/dialect.h"

#include "base/arena.h"

#include <stdlib.h>

enum { MESSAGE_VERSION = 2 }; /* From this one on, libraft tells a trial vote from a real one. */

static void check(int rc)
{
    must(rc == 0 ? &rc : NULL);
}

static int compare_ids(const void *a, const void *b)
{
    raft_id first = ((const struct raft_server *)a)->id, second = ((const struct raft_server *)b)->id;
    return (first > second) - (first < second);
}

/* In a fixed order, since libraft keeps each member's progress by its position while their number stays the same. */
struct raft_configuration dialect_roster(const Store__Roster *roster)
{
    struct raft_configuration configuration;
    raft_configuration_init(&configuration);
    for (size_t i = 0; i < roster->n_members; i++) {
        const Store__Member *member = roster->members[i];
        check(raft_configuration_add(&configuration, member->id, member->peer,
                                     member->voter ? RAFT_VOTER : RAFT_STANDBY));
    }
    if (configuration.n > 1)
        qsort(configuration.servers, configuration.n, sizeof *configuration.servers, compare_ids);
    return configuration;
}

struct raft_snapshot_metadata dialect_marker(const Store__Marker *marker)
{
    return (struct raft_snapshot_metadata){marker->index, marker->term, dialect_roster(marker->roster),
                                           marker->roster->index};
}

struct raft_entry dialect_entry(uint64_t term, Replica__Entry__Kind kind, bytes data)
{
    if (kind != REPLICA__ENTRY__KIND__ROSTER)
        return (struct raft_entry){.term = term, .type = RAFT_COMMAND, .batch = must(raft_malloc(1))};
    Store__Roster *roster = must(store__roster__unpack(NULL, data.len, data.data));
    struct raft_configuration configuration = dialect_roster(roster);
    struct raft_entry entry = {.term = term, .type = RAFT_CHANGE};
    check(raft_configuration_encode(&configuration, &entry.buf));
    entry.batch = entry.buf.base;
    raft_configuration_close(&configuration);
    store__roster__free_unpacked(roster, NULL);
    return entry;
}

static struct raft_append_entries append_to_raft(uint64_t term, const Replica__Append *append, struct raft_entry *entry)
{
    if (append->entry != NULL)
        *entry = dialect_entry(append->entry->term, append->entry->kind, append->entry->data);
    return (struct raft_append_entries){
        .term = term,
        .prev_log_index = append->previous_index,
        .prev_log_term = append->previous_term,
        .leader_commit = append->committed,
        .entries = entry,
        .n_entries = append->entry != NULL,
    };
}

struct raft_message dialect_to_raft(const Replica__Message *message, struct raft_entry *entry)
{
    struct raft_message out = {.server_id = message->from, .server_address = message->from_peer};
    uint64_t term = message->term;
    const Replica__Candidacy *candidacy = message->candidacy;
    switch (message->says_case) {
    case REPLICA__MESSAGE__SAYS_APPEND:
        out.type = RAFT_APPEND_ENTRIES;
        out.append_entries = append_to_raft(term, message->append, entry);
        break;
    case REPLICA__MESSAGE__SAYS_APPENDED:
        out.type = RAFT_APPEND_ENTRIES_RESULT;
        out.append_entries_result = (struct raft_append_entries_result){
            .term = term, .rejected = message->appended->rejected, .last_log_index = message->appended->last_index};
        break;
    case REPLICA__MESSAGE__SAYS_CANDIDACY:
        out.type = RAFT_REQUEST_VOTE;
        out.request_vote = (struct raft_request_vote){
            MESSAGE_VERSION, term, message->from, candidacy->last_index, candidacy->last_term, candidacy->invited,
            candidacy->trial};
        break;
    case REPLICA__MESSAGE__SAYS_VOTE:
        out.type = RAFT_REQUEST_VOTE_RESULT;
        out.request_vote_result = (struct raft_request_vote_result){.version = MESSAGE_VERSION,
                                                                    .term = term,
                                                                    .vote_granted = message->vote->granted,
                                                                    .pre_vote = message->vote->trial};
        break;
    case REPLICA__MESSAGE__SAYS_RESTART:
        out.type = RAFT_INSTALL_SNAPSHOT;
        out.install_snapshot = (struct raft_install_snapshot){.term = term,
                                                              .last_index = message->restart->index,
                                                              .last_term = message->restart->term,
                                                              .conf = dialect_roster(message->restart->roster),
                                                              .conf_index = message->restart->roster->index};
        break;
    default:
        out.type = RAFT_TIMEOUT_NOW;
        out.timeout_now = (struct raft_timeout_now){
            .term = term, .last_log_index = candidacy->last_index, .last_log_term = candidacy->last_term};
    }
    return out;
}

/* A message of ours, with its fields in the order of replica.proto. */
#define SAY(out, NAME, field, type, of_term, ...)                                                                      \
    ((out)->message.term = (of_term), (out)->message.says_case = REPLICA__MESSAGE__SAYS_##NAME,                        \
     (out)->message.field = &(out)->type,                                                                              \
     (out)->type = (__typeof__((out)->type)){PROTOBUF_C_MESSAGE_INIT(&replica__##type##__descriptor), __VA_ARGS__})

Replica__Message *dialect_from_raft(const struct raft_message *message, struct utterance *out)
{
    const struct raft_append_entries *append = &message->append_entries;
    const struct raft_append_entries_result *appended = &message->append_entries_result;
    const struct raft_request_vote *candidacy = &message->request_vote;
    const struct raft_request_vote_result *vote = &message->request_vote_result;
    const struct raft_timeout_now *take_over = &message->timeout_now;
    replica__message__init(&out->message);
    if (message->type == RAFT_APPEND_ENTRIES)
        SAY(out, APPEND, append, append, append->term, append->prev_log_index, append->prev_log_term,
            append->leader_commit, NULL);
    else if (message->type == RAFT_APPEND_ENTRIES_RESULT)
        SAY(out, APPENDED, appended, appended, appended->term, appended->rejected, appended->last_log_index);
    else if (message->type == RAFT_REQUEST_VOTE)
        SAY(out, CANDIDACY, candidacy, candidacy, candidacy->term, candidacy->last_log_index, candidacy->last_log_term,
            candidacy->pre_vote, candidacy->disrupt_leader);
    else if (message->type == RAFT_REQUEST_VOTE_RESULT)
        SAY(out, VOTE, vote, vote, vote->term, vote->vote_granted, vote->pre_vote);
    else if (message->type == RAFT_TIMEOUT_NOW)
        SAY(out, TAKE_OVER, take_over, candidacy, take_over->term, take_over->last_log_index, take_over->last_log_term,
            false, true);
    else
        out->message.term = message->install_snapshot.term;
    return &out->message;
}
