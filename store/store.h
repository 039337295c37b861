/* The durable records of one data directory. Use a store from one thread at a time.
 *
 * A write is appended to the journal, applied to an open LMDB transaction and flushed. That transaction is committed
 * later, which frees the journal; opening a store replays what the last commit lacks. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "base/histogram.h"
#include "base/identity.h"
#include "records/record.h"
#include "store/format.pb-c.h"

#define STORE_JOURNAL_DEFAULT (8ULL << 20)
#define STORE_JOURNAL_MIN (16ULL << 10)
#define STORE_JOURNAL_MAX (1ULL << 30)
#define STORE_RESERVE_DEFAULT (64ULL << 20)
#define STORE_RESERVE_MIN (256ULL << 10)
#define STORE_QUOTA_DEFAULT (16ULL << 30)
#define STORE_QUOTA_MAX (64ULL << 30)
#define STORE_CLIENTS_MAX 1024
#define STORE_HISTORY_OFF (-1)

/* The server keeps these in the data directory. */
#define STORE_GRANTS_FILE "grants"
#define STORE_AUTHORITY_FILE "authority.pem"
/* Only a member of a cluster has these. */
#define STORE_MEMBER_FILE IDENTITY_MEMBER_FILE
#define STORE_LOG_DIRECTORY "log"
bool store_owns_file(const char *path); /* Whether it is one of these, or the tables or the journal, of any store. */

struct store;

/* The only way to make a store. The directory must be empty or absent. */
enum bobbin_code store_init(const char *directory, uint64_t journal_bytes, struct bobbin_error *error);

/* Sets *out only on success. BOBBIN_HELD means that another process has the store open. */
enum bobbin_code store_open(const char *directory, struct store **out, struct bobbin_error *error);
/* Commits and frees the store; a failure loses nothing. Accepts NULL. */
enum bobbin_code store_close(struct store *store, struct bobbin_error *error);

/* Other than BOBBIN_OK once a write, a flush or LMDB has failed. Every later call fails too, so stop and reopen. */
enum bobbin_code store_fault(const struct store *store, struct bobbin_error *error);

/* The store keeps these; 0 leaves one as it is. */
struct store_settings {
    uint64_t quota_bytes, reserve_bytes;
    int64_t history_ms; /* Or STORE_HISTORY_OFF. */
};

enum bobbin_code store_configure(struct store *store, struct store_settings settings, struct bobbin_error *error);

/* Writing */

/* Checks the form of a change and builds it in `arena`. Borrows `value` for as long as the change is used. */
enum bobbin_code store_prepare_put(const struct record_id *id, bytes value, bool use_reserve, struct arena *arena,
                                   Store__Change **out, struct bobbin_error *error);
Store__Change *store_prepare_remove(const struct record_id *id, struct arena *arena); /* NULL removes all. */
enum bobbin_code store_prepare_quarantine(const struct record_id *id, struct arena *arena, Store__Change **out,
                                          struct bobbin_error *error);
Store__Change *store_prepare_restore(const struct record_id *id, struct arena *arena);

struct store_answer {
    uint64_t generation; /* Of a claim. */
    struct bobbin_error result;
    bool ended_claim;
};

/* Decides and applies the entries in order, under one flush, and answers each. On BOBBIN_OK the answers may be sent;
 * anything else is the store's fault, and leaves their outcome unknown. */
enum bobbin_code store_write(struct store *store, Store__Entry **entries, size_t count, struct store_answer *answers,
                             struct bobbin_error *error);
/* Not needed for durability. Done when idle, it shortens the next start. */
enum bobbin_code store_commit(struct store *store, struct bobbin_error *error);
/* Tries to allocate the reserve now rather than at the next write. */
enum bobbin_code store_replenish(struct store *store, struct bobbin_error *error);
/* BOBBIN_FULL if a new app of this size would be refused now. Any other failure is the store's fault. */
enum bobbin_code store_check_room(struct store *store, size_t size, struct bobbin_error *error);

enum claimant { CLAIMANT_NONE, CLAIMANT_CLIENT, CLAIMANT_SCHEDULER };

struct store_claim {
    uint64_t generation;
    const char *holder;     /* NULL if the claim has ended. Lasts until the next write. */
    enum claimant claimant; /* Who made it, even if it has ended. */
};

struct store_claim store_claim(const struct store *store);
/* BOBBIN_FENCED unless `generation` is the holder's. */
enum bobbin_code store_check_generation(const struct store *store, uint64_t generation, struct bobbin_error *error);

/* Reading */

struct store_visitor {
    /* Borrows its arguments, and must not use the store. */
    enum bobbin_code (*visit)(void *context, const struct record_id *id, bytes value, struct bobbin_error *error);
    void *context;
};

enum bobbin_code store_get(struct store *store, const struct record_id *id, struct store_visitor visitor,
                           struct bobbin_error *error);

/* Visits about a megabyte of records, and sets aside the damaged ones that it may. *cursor is empty for the first page;
 * it is replaced by that of the next, in `arena`, or emptied after the last. */
enum bobbin_code store_load(struct store *store, enum bobbin_kind kind, bytes *cursor, struct arena *arena,
                            struct store_visitor visitor, struct bobbin_error *error);
/* Visits a page of the live apps, each followed by its attempts, at no cost for finished ones. The cursor is as in
 * store_load. */
enum bobbin_code store_load_live_page(struct store *store, bytes *cursor, struct arena *arena,
                                      struct store_visitor visitor, struct bobbin_error *error);
/* Visits all those pages, and then the reservations. Two threads call the visitor, one at a time and in order. */
enum bobbin_code store_load_live(struct store *store, struct store_visitor visitor, struct bobbin_error *error);
/* The same with the finished apps too. */
enum bobbin_code store_load_work(struct store *store, struct store_visitor visitor, struct bobbin_error *error);

struct app_choice {
    const struct record_id *only; /* Or NULL. */
    bool only_live, only_history;
    int64_t now_ms; /* Summaries that have expired by then are left out. */
};

/* Visits a small page of apps from the highest id down, each followed by its attempts. An app in history comes in
 * its turn as a packed summary, of the kind KIND_SUMMARY. What the visitor puts in `arena` can fill the page too.
 * Otherwise as store_load. */
enum bobbin_code store_load_newest(struct store *store, struct app_choice choice, bytes *cursor, struct arena *arena,
                                   struct store_visitor visitor, struct bobbin_error *error);

/* Upkeep */

/* Sentences for an operator, in an arena. */
struct store_findings {
    char **lines;
    size_t count;
};

struct store_verification {
    uint64_t verified;
    struct store_findings problems, notes; /* A sound store may have notes. */
};

/* Checks a page of records, changing nothing, and adds to `found`. The cursor is as in store_load. */
enum bobbin_code store_verify(struct store *store, bytes *cursor, struct arena *arena, struct store_verification *found,
                              struct bobbin_error *error);

/* The numbers are those of the protocol. The last two come from a repair. */
enum aside_cause { ASIDE_BY_HAND = 1, ASIDE_DAMAGED, ASIDE_DOUBTFUL, ASIDE_LOST };

struct aside_record {
    struct record_id id;
    enum aside_cause cause;
    bool holds_app_back;
    bytes value; /* Or what is left of it. */
};

struct aside_visitor {
    /* As a store_visitor. */
    enum bobbin_code (*visit)(void *context, const struct aside_record *record, struct bobbin_error *error);
    void *context;
};

/* Visits a page of what is set aside: all, or with `id` what removing that would take. The cursor is as in store_load.
 */
enum bobbin_code store_list_aside(struct store *store, const struct record_id *id, bytes *cursor, struct arena *arena,
                                  struct aside_visitor visitor, struct bobbin_error *error);

struct store_status {
    uint64_t records[BOBBIN_KINDS];
    uint64_t live_apps, set_aside;
    uint64_t record_bytes, quota_bytes;
    uint64_t file_bytes, free_bytes, reserve_bytes;
    uint64_t spare_bytes; /* What a running server allocates beyond its pages, the reserve included. */
    uint64_t history_ms, history_apps, history_bytes;
};

struct store_status store_status(const struct store *store);
const struct histogram *store_commit_times(const struct store *store); /* In microseconds. */
void store_alarms(struct store *store, struct arena *arena, struct store_findings *alarms);

/* Estimates a page's share of what the files would take once compacted. The cursor is as in store_load. */
enum bobbin_code store_measure(struct store *store, bytes *cursor, struct arena *arena, uint64_t *compacted_bytes,
                               struct bobbin_error *error);

struct store_compaction {
    void (*progress)(const char *step, uint64_t done, uint64_t total); /* May be NULL. */
    const char *step;
    uint64_t done, total;
    uint64_t bytes_before, bytes_after;
};

/* Replaces a store that is not in use with a verified copy that has no free space and no trace of removed records. */
enum bobbin_code store_compact(const char *directory, struct store_compaction *report, struct bobbin_error *error);

#endif
