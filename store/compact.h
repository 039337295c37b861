/* Compaction of an open store, in short steps between which the store is used as ever. store_compact does the same to
 * one that is not in use. */
#ifndef STORE_COMPACT_H
#define STORE_COMPACT_H

#include "store/store.h"

struct compaction;

/* One at a time, and closed before its store. It keeps `report` up to date. A step copies about `step_bytes`, or with
 * 0 takes as long as it likes. With `holds_reserve` the new file has the reserve allocated before it is put in place.
 * Sets *out only on success. */
enum bobbin_code compaction_begin(struct store *store, uint64_t step_bytes, bool holds_reserve,
                                  struct store_compaction *report, struct compaction **out, struct bobbin_error *error);
/* Gives its outcome, if it has ended. Otherwise it deletes the copy, which may take long. Accepts NULL. */
enum bobbin_code compaction_close(struct compaction *compaction, struct bobbin_error *error);

/* A failure harms the store only if store_fault says so. Otherwise further steps give the copy's space back. */
void compaction_step(struct compaction *compaction);
/* Call it soon after writes, so that no step has much to catch up on. */
void compaction_keep_up(struct compaction *compaction);
void compaction_abandon(struct compaction *compaction, const struct bobbin_error *reason);

bool compaction_has_failed(const struct compaction *compaction);
bool compaction_has_ended(const struct compaction *compaction);

#endif
