/* A member's log in memory: a slot for each entry that it still has, the data of the latest ones, and its vote. It
 * knows how much of itself has been flushed. */
#ifndef STORE_REPLICA_ENTRIES_H
#define STORE_REPLICA_ENTRIES_H

#include "store/replica/segments.h"

struct slot {
    uint64_t term;
    Replica__Entry__Kind kind;
    bytes data;         /* Without a pointer if it must be read from... */
    struct place place; /* ...here, once it is flushed. */
};

/* Zeroed, it is ready for entries_load. */
struct entries {
    uint64_t term, vote;
    Store__Marker *marker; /* Raft's snapshot. The slots may reach further back. */
    Store__Roster *roster; /* The latest, even if it is not committed. */

    uint64_t first;
    struct slot *slots, *storage; /* The first lie within the second. */
    size_t count, capacity;

    uint64_t flushed;
    bool vote_is_unflushed, restart_is_unflushed;
    uint64_t evicted; /* Up to here, only rosters keep their data. */
    size_t cached_bytes;
};

void entries_free(struct entries *entries);

/* Opens the segments, replays them and joins them to the store's marker. The caller must close them either way. */
enum bobbin_code entries_load(struct entries *entries, struct segments *segments, struct log_site site,
                              const Store__Marker *of_store, struct bobbin_error *error);

bool entry_is_well_formed(const Replica__Entry *entry);

uint64_t entries_last(const struct entries *entries);
const struct slot *entries_at(const struct entries *entries, uint64_t index); /* NULL if there is none. */
uint64_t entries_term_at(const struct entries *entries, uint64_t index);      /* 0 if it is not known. */

/* An entry is read in two steps, so that the disk's can do without a lock. The second gives NULL if it is gone. */
struct slot entries_copy(const struct entries *entries, uint64_t index, struct arena *arena);
Replica__Entry *slot_read(struct slot slot, uint64_t index, struct log_site site, struct arena *arena);

/* These copy what they are given. An entry replaces any of its index, and all after that. */
void entries_add(struct entries *entries, const Replica__Entry *entry);
void entries_vote(struct entries *entries, uint64_t term, uint64_t vote);
void entries_restart(struct entries *entries, const Store__Marker *marker);
void entries_mark(struct entries *entries, const Store__Marker *marker);
/* The disk no longer has those up to `index`. They stay for as long as their data is in memory. */
void entries_forget(struct entries *entries, uint64_t index);

bool entries_are_flushed(const struct entries *entries);
/* The next frame to flush, which shares no memory with the entries. */
Replica__Frame *entries_frame(const struct entries *entries, struct arena *arena);
/* Whatever has replaced a part of that frame meanwhile stays unflushed. */
void entries_note_flushed(struct entries *entries, const Replica__Frame *frame, struct place place);

#endif
