#include "store/replica/following.h"

#include "store/internal.h"

#include <sys/param.h>

/* As in the journal, the salt is an id that no caller learns. */
static struct log_site site(const struct store *store, uint64_t journal_bytes)
{
    return (struct log_site){store->directory, store->state->store_id, MIN(journal_bytes, STORE_JOURNAL_DEFAULT)};
}

struct log_site following_site(const struct store *store)
{
    return site(store, store->journal.header.size);
}

struct log_site following_site_of_draft(const struct draft *draft)
{
    return site(&draft->contents, draft->journal_bytes);
}

enum bobbin_code following_explain_loss(const struct store *store, struct bobbin_error *error)
{
    return error_set(error, BOBBIN_DAMAGED, "an entry in %s/" STORE_LOG_DIRECTORY " is unreadable. " ADVICE_TO_REPLACE,
                     store->directory);
}

bool following_has_writes(const Replica__Entry *entry)
{
    return entry->kind == REPLICA__ENTRY__KIND__WRITES || entry->kind == REPLICA__ENTRY__KIND__HISTORY_WRITES;
}

enum bobbin_code following_apply_unpacked(struct store *store, const Replica__Entry *entry,
                                          const ProtobufCMessage *contents, struct store_answer *answers,
                                          struct bobbin_error *error)
{
    Store__Marker marker = STORE__MARKER__INIT;
    marker.index = entry->index;
    marker.term = entry->term;
    marker.roster = entry->kind == REPLICA__ENTRY__KIND__ROSTER ? (Store__Roster *)contents : NULL;
    const Store__Frame *frame =
        following_has_writes(entry) ? (const Store__Frame *)contents : &(Store__Frame)STORE__FRAME__INIT;
    return member_apply(store, frame, marker, answers, error);
}

enum bobbin_code following_apply(struct store *store, const Replica__Entry *entry, struct arena *arena,
                                 struct bobbin_error *error)
{
    if (entry->kind == REPLICA__ENTRY__KIND__BARRIER || entry->kind == REPLICA__ENTRY__KIND__DIGEST)
        return following_apply_unpacked(store, entry, NULL, NULL, error);
    if (!following_has_writes(entry) && entry->kind != REPLICA__ENTRY__KIND__ROSTER)
        return error_set(error, BOBBIN_UNSUPPORTED, "the leader writes what this bobbin cannot read. Use a newer one");
    const ProtobufCMessageDescriptor *type =
        entry->kind == REPLICA__ENTRY__KIND__ROSTER ? &store__roster__descriptor : &store__frame__descriptor;
    const ProtobufCMessage *contents = arena_unpack(arena, type, entry->data);
    return contents == NULL ? following_explain_loss(store, error)
                            : following_apply_unpacked(store, entry, contents, NULL, error);
}
