/* Our messages in libraft's terms, and back. */
#ifndef STORE_REPLICA_DIALECT_H
#define STORE_REPLICA_DIALECT_H

#include "base/bytes.h"
#include "store/replica/libraft.h"
#include "store/replica/replica.pb-c.h"

/* What these allocate is libraft's to free. */
struct raft_configuration dialect_roster(const Store__Roster *roster);
struct raft_snapshot_metadata dialect_marker(const Store__Marker *marker);
struct raft_entry dialect_entry(uint64_t term, Replica__Entry__Kind kind, bytes data);
/* It borrows from `message`, and `entry` is room for its entry. */
struct raft_message dialect_to_raft(const Replica__Message *message, struct raft_entry *entry);

/* Room for a message and what it says. */
struct utterance {
    Replica__Message message;
    union {
        Replica__Append append;
        Replica__Appended appended;
        Replica__Candidacy candidacy;
        Replica__Vote vote;
    };
};

/* Without its entries or marker, which libraft does not have. */
Replica__Message *dialect_from_raft(const struct raft_message *message, struct utterance *out);

#endif
