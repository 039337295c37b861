/* Salvaging a damaged store into a new one. The original is only read. */
#ifndef STORE_REPAIR_H
#define STORE_REPAIR_H

#include "store/counters.h"

struct store_repair {
    const char *from, *to;
    bool without_grants;
    struct counter_terms terms;
    void (*progress)(const char *step, uint64_t done, uint64_t total);
    struct aside_visitor aside; /* Is shown all that the new store has set aside, before that is installed. */

    /* The outcome. */
    uint64_t records, frames;
    struct store_findings losses; /* Those that no id can name. */
    struct counters counters;
    bool moved_epoch, moved_sequence;
    bool was_member; /* The new store is a single server's all the same. */
};

enum bobbin_code store_repair(struct store_repair *repair, struct arena *arena, struct bobbin_error *error);

#endif
