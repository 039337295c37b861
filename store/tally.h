/* A record's checksum shows changed bytes, but not a record that is missing or an old version that a damaged page
 * points to. So each run of ids, and each live app, has a tally of what it should hold, and the state has a digest
 * of all tallies. A read checks only the tallies that it touches. */
#ifndef STORE_TALLY_H
#define STORE_TALLY_H

#include "store/key.h"
#include "store/tables.h"

/* Sums, which wrap, so a tally can also be a difference. Stored as it is. */
struct tally {
    uint32_t records;
    uint32_t attempts;
    uint32_t key_sum;   /* Of the keys' checksums. */
    uint32_t value_sum; /* Of the checksums in the seals. */
    uint64_t size;      /* Of keys and values, uncompressed. */
};

/* What all the tallies add up to. */
struct totals {
    uint64_t digest;
    uint64_t records[KEY_KINDS];
    uint64_t live_apps;
    uint64_t size, history_size; /* The first leaves history out. */
};

struct tally tally_of_record(bytes key, bytes sealed);
struct tally tally_add(struct tally a, struct tally b);
struct tally tally_subtract(struct tally a, struct tally b);

/* Counts the records that are really there, without checking their values. */
struct tally tally_count(struct tables *tables, bytes prefix);
/* Whether they are those that `tally` counted, and with `deep`, intact too. */
bool tally_holds(struct tables *tables, bytes prefix, struct tally tally, bool deep);
bool tally_same_keys(struct tally a, struct tally b);
bool tally_same_records(struct tally a, struct tally b);

/* `table` is TABLE_RUNS or TABLE_LIVE. A tally of no records is not stored. */
struct tally tally_get(struct tables *tables, enum table table, bytes prefix);
struct tally tally_decode(bytes value); /* Of a row of either table. */
void tally_replace(struct tables *tables, enum table table, bytes prefix, struct tally before, struct tally after,
                   struct totals *totals);

uint32_t tally_digest(enum table table, bytes prefix, struct tally tally); /* Its share of the state's. */
/* Adds up the stored tallies, and checks them against the digest. */
enum bobbin_code tally_all(struct tables *tables, uint64_t digest, struct totals *out, struct bobbin_error *error);

#endif
