/* A member's part in agreeing on the log. It runs by itself, so that a busy store or a slow disk delays no heartbeat:
 *
 *   receivers --> engine --> senders
 *   ticker    -->   |
 *   the caller ->   +-----> entries --> flusher --> segments
 *
 * A wake-up costs as much as the work of a small entry, so whoever brings one also sends and flushes it if the sender
 * and the flusher are idle. One lock covers the engine and the entries, and nobody holds it while waiting for the disk
 * or the network. One thread at a time may call in. */
#ifndef STORE_REPLICA_CONSENSUS_H
#define STORE_REPLICA_CONSENSUS_H

#include "base/identity.h"
#include "store/replica/engine.h"

enum { CONSENSUS_MEMBERS_MAX = 9 };

struct consensus;

/* Called on any thread, when the caller has something to see to at once. */
struct alert {
    void (*raise)(void *context);
    void *context;
};

/* Borrows site.data. Sets *out only on success. */
enum bobbin_code consensus_open(const Store__Membership *membership, struct log_site site, struct identity identity,
                                struct alert alert, struct consensus **out, struct bobbin_error *error);
void consensus_close(struct consensus *consensus); /* Accepts NULL. */

struct outlook {
    struct standing standing;
    uint64_t first, last; /* Of the entries. */
    uint64_t ready;       /* Up to here they are committed, and flushed on this member. */
    bool is_full;         /* The log waits for disk space. */
};

/* Fails once this member cannot go on: its disk has failed, or it has been removed. */
enum bobbin_code consensus_look(struct consensus *consensus, struct outlook *out, struct bobbin_error *error);
/* NULL if it is gone or unreadable. */
Replica__Entry *consensus_read(struct consensus *consensus, uint64_t index, struct arena *arena);

/* The caller's side of things: what the others are to hear, and what the store has committed. */
void consensus_report(struct consensus *consensus, const Replica__Health *health);
void consensus_mark(struct consensus *consensus, const Store__Marker *marker);

/* Adds an empty entry and does not wait for it. False unless this member leads in `term`. */
bool consensus_open_term(struct consensus *consensus, uint64_t term);
/* Adds an entry, sends and flushes it, and gives its index. That is 0 unless this member leads in `term`. If the
 * flush falls to this thread, it does the chore meanwhile, without the lock. */
uint64_t consensus_propose(struct consensus *consensus, uint64_t term, Replica__Entry__Kind kind, bytes data,
                           const struct chore *chore);
/* Waits until the entry just proposed is ready. False if this member ceases to lead, the log is full or some seconds
 * pass: the entry may yet be committed. */
bool consensus_await(struct consensus *consensus, uint64_t term, uint64_t index);
/* To that member, or with 0 to any that is fit. It waits a moment, and says whether the lead has gone. */
bool consensus_hand_over(struct consensus *consensus, uint64_t id);

struct sighting {
    const Store__Member *member;
    const Replica__Health *health;
    uint64_t matched; /* Known only to the leader. */
};

struct cluster_view {
    struct standing standing;
    Store__Roster *roster;
    struct sighting sightings[CONSENSUS_MEMBERS_MAX]; /* In the roster's order. */
};

struct cluster_view consensus_view(struct consensus *consensus, struct arena *arena);

/* Has every entry so far erased from the disk, as soon as it is marked. */
void consensus_begin_erasing(struct consensus *consensus);
bool consensus_is_erasing(struct consensus *consensus);

#endif
