#include "store/tally.h"

#include "store/seal.h"

struct tally tally_of_record(bytes key, bytes sealed)
{
    return (struct tally){1, key_kind(key) == BOBBIN_ATTEMPT, checksum(0, key), seal_checksum(sealed),
                          key.len + seal_value_size(sealed)};
}

struct tally tally_add(struct tally a, struct tally b)
{
    return (struct tally){a.records + b.records, a.attempts + b.attempts, a.key_sum + b.key_sum,
                          a.value_sum + b.value_sum, a.size + b.size};
}

struct tally tally_subtract(struct tally a, struct tally b)
{
    return tally_add(a, (struct tally){-b.records, -b.attempts, -b.key_sum, -b.value_sum, -b.size});
}

/* With `intact`, it checks the seals on the way, until one fails. */
static struct tally count(struct tables *tables, bytes prefix, bool *intact)
{
    struct tally tally = {0};
    struct scan scan = scan_begin(tables, TABLE_RECORDS, prefix, prefix);
    while (scan_next_checked(&scan)) {
        tally = tally_add(tally, tally_of_record(scan.key, scan.value));
        if (intact != NULL && *intact)
            *intact = seal_is_intact(scan.key, scan.value);
    }
    scan_end(&scan);
    tally.key_sum += scan.misordered; /* So that it matches no stored tally. */
    return tally;
}

struct tally tally_count(struct tables *tables, bytes prefix)
{
    return count(tables, prefix, NULL);
}

bool tally_holds(struct tables *tables, bytes prefix, struct tally tally, bool deep)
{
    bool intact = true;
    return tally_same_records(tally, count(tables, prefix, deep ? &intact : NULL)) && intact &&
           tables->fault.code == BOBBIN_OK;
}

bool tally_same_keys(struct tally a, struct tally b)
{
    return a.records == b.records && a.key_sum == b.key_sum;
}

bool tally_same_records(struct tally a, struct tally b)
{
    return tally_same_keys(a, b) && a.value_sum == b.value_sum;
}

struct tally tally_decode(bytes value)
{
    struct tally tally = {0};
    if (value.len == sizeof tally)
        memcpy(&tally, value.data, sizeof tally);
    return tally;
}

struct tally tally_get(struct tables *tables, enum table table, bytes prefix)
{
    bytes value = {0};
    tables_get(tables, table, prefix, &value);
    return tally_decode(value);
}

uint32_t tally_digest(enum table table, bytes prefix, struct tally tally)
{
    return checksum(checksum(table, prefix), bytes_of(&tally, sizeof tally));
}

/* `sign` is 1 to count a stored tally and -1 to take it out again. */
static void count_in(struct totals *totals, enum table table, bytes prefix, struct tally tally, int64_t sign)
{
    if (tally.records == 0 || prefix.len == 0 || prefix.len > KEY_MAX || prefix.data[0] >= KEY_KINDS)
        return;
    totals->digest += sign * tally_digest(table, prefix, tally);
    if (table == TABLE_LIVE) {
        totals->live_apps += sign;
        return;
    }
    totals->records[prefix.data[0]] += sign * (tally.records - tally.attempts);
    totals->records[BOBBIN_ATTEMPT] += sign * tally.attempts;
    *(prefix.data[0] == KIND_SUMMARY ? &totals->history_size : &totals->size) += (uint64_t)sign * tally.size;
}

void tally_replace(struct tables *tables, enum table table, bytes prefix, struct tally before, struct tally after,
                   struct totals *totals)
{
    count_in(totals, table, prefix, before, -1);
    count_in(totals, table, prefix, after, 1);
    if (after.records != 0)
        tables_put(tables, table, prefix, bytes_of(&after, sizeof after));
    else if (before.records != 0)
        tables_delete(tables, table, prefix);
}

enum bobbin_code tally_all(struct tables *tables, uint64_t digest, struct totals *out, struct bobbin_error *error)
{
    *out = (struct totals){0};
    bool sound = true;
    for (enum table table = TABLE_RUNS; table <= TABLE_LIVE; table++) {
        struct scan scan = scan_begin(tables, table, (bytes){0}, (bytes){0});
        while (scan_next_checked(&scan)) {
            count_in(out, table, scan.key, tally_decode(scan.value), 1);
            sound = sound && tally_decode(scan.value).records != 0 && !scan.misordered;
        }
        scan_end(&scan);
    }
    enum bobbin_code code = tables_fault(tables, error);
    if (code != BOBBIN_OK || (sound && out->digest == digest))
        return code;
    return error_set(error, BOBBIN_DAMAGED, "%s is damaged: its index of records fails its check. " ADVICE_ON_DAMAGE,
                     tables->path);
}
