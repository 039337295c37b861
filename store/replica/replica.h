/* A store that follows its cluster's log, and on the leader adds to it. Use it from the store's thread.
 *
 *   write --> log --> a majority flushes it --> apply --> answer
 *
 * The calls for the leader give BOBBIN_UNAVAILABLE if this member does not reign, or ceases to. What they were to do
 * may then happen yet. Any other failure is the store's fault. */
#ifndef STORE_REPLICA_REPLICA_H
#define STORE_REPLICA_REPLICA_H

#include "store/member.h"
#include "store/replica/consensus.h"

struct replica;

/* Borrows the store. Sets *out only on success. */
enum bobbin_code replica_open(struct store *store, struct identity identity, struct alert alert, struct replica **out,
                              struct bobbin_error *error);
void replica_close(struct replica *replica); /* A leader hands over first. Accepts NULL. */

/* Applies entries for a moment. Call it several times a second, when alerted, and again at once while it is busy.
 * BOBBIN_FENCED once this member has been removed. */
enum bobbin_code replica_follow(struct replica *replica, struct bobbin_error *error);
bool replica_is_busy(const struct replica *replica);
/* A number for the spell in which this member leads and has applied the whole log; otherwise 0. */
uint64_t replica_reign(const struct replica *replica);
struct cluster_view replica_view(struct replica *replica, struct arena *arena);

/* The log cannot bring the records up to date, or they are damaged, and another member leads. */
bool replica_needs_copy(const struct replica *replica);
/* While one is being made nothing is applied, so that the copy is sure to be ahead. */
void replica_set_copying(struct replica *replica, bool is_copying);

/* Erases the log so far from the disk, with its secrets. Call the second until it gives true. */
void replica_begin_erasing(struct replica *replica);
bool replica_has_erased(struct replica *replica);

/* For the leader */

/* As store_write. */
enum bobbin_code replica_write(struct replica *replica, Store__Entry **entries, size_t count,
                               struct store_answer *answers, struct bobbin_error *error);
/* Proves that this member still led after the call began, so that it may answer a read. */
enum bobbin_code replica_confirm(struct replica *replica, struct bobbin_error *error);
/* Has every member work out its digest at *index. */
enum bobbin_code replica_compare(struct replica *replica, uint64_t *index, struct bobbin_error *error);
/* The roster may differ from the present one by a single member, other than this one. */
enum bobbin_code replica_set_roster(struct replica *replica, Store__Roster roster, struct bobbin_error *error);
bool replica_hand_over(struct replica *replica, uint64_t id); /* As consensus_hand_over. */

#endif
