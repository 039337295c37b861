/* What the steps of a repair share. LMDB leaves old versions and removed records in its free pages, with good seals. So
 * a record is taken only on the word of the latest commit's tree, its free list or its tallies. */
#ifndef STORE_REPAIR_SALVAGE_H
#define STORE_REPAIR_SALVAGE_H

#include "store/internal.h"
#include "store/lmdb_pages.h"
#include "store/repair.h"

/* The key of a run or an app. */
struct prefix {
    uint8_t len, data[19];
};

struct prefix prefix_of(bytes key);
#define PREFIX_BYTES(prefix) bytes_of((prefix).data, (prefix).len)
int prefix_compare(const void *a, const void *b); /* Also of structs that start with one. */

/* A page with something that looks like a record of this run. Page 0 stands for the run's tally. */
struct sighting {
    struct prefix run;
    uint32_t page;
};

struct found_tally {
    struct prefix prefix;
    bool lacks_attempts; /* Of a run, once it is salvaged. */
    struct tally tally;
};

struct commit {
    struct tree tables[TABLE_COUNT];
    struct pages_header header; /* Zero unless it leads to these tables. */
    Store__State *state;        /* NULL if it is unreadable. */
    bool is_certain;            /* That these are the latest tables. */
};

enum page_mark { MARK_RECORDS = 1, MARK_OTHER = 2, MARK_FREE = 4 };

struct salvage {
    struct store_repair *job;
    struct arena *arena; /* The job's. */
    struct arena scratch;
    struct sealer sealer;
    struct pages pages;
    struct journal journal;
    bool has_journal_header;
    struct draft *draft;
    struct store *contents;

    /* scan.c */
    struct sighting *sightings;
    size_t sighting_count;
    uint64_t *catalogues; /* Pages. */
    size_t catalogue_count;
    Store__State *newest_state; /* Of any in the file, or NULL. */
    uint32_t format;

    /* commit.c */
    struct commit commit;
    Store__State *state; /* The commit's, or else the nearest. */
    uint64_t position;
    bool state_is_exact;

    /* survey.c */
    uint8_t *marks; /* For each page. */
    bool tree_is_whole, free_list_is_whole;
    struct found_tally *tallies;
    size_t tally_count;
    bool tallies_are_proven;

    bool lost_writes;
    uint64_t lost_bytes;     /* As the quota counts them. */
    struct counters highest; /* Of any version that was met. */
};

/* repair.c */
#define SALVAGE_LOSS(salvage, ...)                                                                                     \
    ARENA_APPEND((salvage)->arena, (salvage)->job->losses.lines, (salvage)->job->losses.count,                         \
                 arena_printf((salvage)->arena, __VA_ARGS__))
bytes salvage_value(struct salvage *salvage, const struct row *row); /* Lasts until the next call. */

/* aside.c: unless the new store has that key already. `sealed` is what is left of the record, if anything. */
void salvage_set_aside(struct salvage *salvage, bytes key, bytes sealed);
void salvage_carry_aside(struct salvage *salvage); /* What the old store had set aside. */

/* numbers.c */
void numbers_note(struct salvage *salvage, bytes key, bytes sealed); /* Any intact version of any record. */
void numbers_advance(struct salvage *salvage);
bool salvage_may_have_lost_others(const struct salvage *salvage); /* Than those that it names or counts. */

/* scan.c: reads every page once. */
void scan_file(struct salvage *salvage);
Store__State *scan_state(struct salvage *salvage, const struct row *row); /* NULL unless it is an intact state. */

/* commit.c: finds the latest commit. */
void commit_choose(struct salvage *salvage);

/* survey.c: marks that commit's pages, and gathers its tallies. */
void survey_commit(struct salvage *salvage);
bool survey_is_current(const struct salvage *salvage, const struct row *row);
/* These give NULL if no such tally was found. */
struct found_tally *survey_find(const struct salvage *salvage, bytes prefix);
const struct tally *survey_tally(const struct salvage *salvage, bytes prefix);
bool survey_read_tally(struct salvage *salvage, const struct row *row, struct found_tally *out);
uint64_t survey_digest_of(const struct found_tally *found);

/* One version of a record. */
struct version {
    struct row row;
    struct tally tally;
    size_t record; /* Its key's number within the run. */
    bool intact, current, in_tree;
};

struct run {
    struct salvage *salvage;
    bytes prefix;
    const struct tally *expected; /* NULL if that is unknown. */
    struct arena arena;
    struct version *versions; /* In key order, and the likeliest first. */
    size_t count;
    const struct version **chosen; /* For each key; NULL if none is. */
    size_t record_count;
    struct tally sum; /* Of the chosen. */
};

/* choose.c: picks the versions to keep, and returns whether those are all of the run. */
bool choose_versions(struct run *run);

/* runs.c: copies the records to the draft. */
enum bobbin_code runs_salvage(struct salvage *salvage, struct bobbin_error *error);

/* losses.c: names or counts what a run lacks, once the rest is in the draft. */
void losses_account(struct run *run);
/* Holds back each live app that no tally vouches for, or the RM could start one of its attempts twice. */
void losses_hold_back_unproven(struct salvage *salvage);

/* replay.c: afterwards the draft has the old state, with every holder fenced. */
void replay_open(struct salvage *salvage);
enum bobbin_code replay_journal(struct salvage *salvage, struct bobbin_error *error);

#endif
