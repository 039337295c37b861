/* History: the summary that a finished app leaves when it is removed. Summaries lie after all the records, under keys
 * of their own kind, so no load meets them. They do not count towards the quota. */
#ifndef STORE_HISTORY_H
#define STORE_HISTORY_H

#include "store/key.h"
#include "store/store.h"

#define HISTORY_KEEP_MAX_MS (UINT64_C(36500) * 86400 * 1000)

/* Has the entry's removals leave summaries, if the store keeps history. Call it before writing the entry. */
void history_stamp(const struct store *store, Store__Entry *entry, int64_t now_ms);
/* Whether a bobbin that knows no history would apply it wrongly. */
bool history_is_in(const Store__Frame *frame);

/* An entry that erases summaries. It is not numbered, and leaves the claim alone. */
Store__Entry *history_new_erasure(struct arena *arena);
/* False unless the app has a summary, even one that is damaged or has expired. */
bool history_add_erasure(struct store *store, const struct record_id *app, Store__Entry *erasure, struct arena *arena);

/* Passes through the summaries, a step at a time. */
struct history_sweep {
    int64_t began_ms;
    uint64_t first_keep_ms, first_bytes; /* The setting and the size then. */
    struct key next;                     /* Empty between passes. */
    int64_t oldest_ms;                   /* No summary that the latest whole pass left was made earlier. */
    int64_t oldest_seen_ms;              /* The same for the pass in hand. */
    uint64_t spared;                     /* Expired, but left by that pass. */
    bool has_passed, has_warned;
};

/* Call it before the settings may change, and when the clock may be wrong. For a while the sweep then spares what has
 * expired, and allows history its present size, so that a mistake can be put right. */
struct history_sweep history_sweep_begin(const struct store *store, int64_t now_ms);
void history_sweep_retry(struct history_sweep *sweep); /* After an erasure has failed. */
/* An erasure of a few summaries that have expired, are damaged, or are beyond history's share of space. NULL if this
 * step found none. */
Store__Entry *history_sweep_step(struct store *store, struct history_sweep *sweep, int64_t now_ms, struct arena *arena);

#endif
