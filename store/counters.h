/* The numbers that must not be handed out twice, and the step that moves them past any that a store may have lost. */
#ifndef STORE_COUNTERS_H
#define STORE_COUNTERS_H

#include "store/draft.h"

struct counters {
    bool has_epoch;
    int64_t epoch;     /* The next to hand out. */
    uint32_t sequence; /* Of the latest token. Hadoop lets it wrap into negative numbers, which are later still. */
};

/* From the intact records, such as a draft's contents. Without the epoch or the sequence itself, the attempts or the
 * tokens show what was used. It needs only the store's tables to be open. */
struct counters counters_read(struct store *store);

struct counter_terms {
    int64_t epoch_base, epoch_range; /* As in Hadoop's configuration; both 0 by default. */
    int64_t age_ms;                  /* How long ago the counters were true. The margins grow with it. */
};

/* Each moves its counter ahead by a margin, and puts it in the store's next commit. docs/commands.md states the
 * margins. */
void counters_advance_epoch(struct counters *counters, struct counter_terms terms, struct store *store);
void counters_advance_sequence(struct counters *counters, struct counter_terms terms, struct store *store);
/* Ends the claim, with a margin past `generation` that keeps a later claim from having a lost one's. Unless a client
 * made the latest, the scheduler need not wait for a takeover. */
void counters_advance_generation(uint64_t generation, bool by_client, struct store *store);

#endif
