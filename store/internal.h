/* What the files behind store.h share. */
#ifndef STORE_INTERNAL_H
#define STORE_INTERNAL_H

#include "store/journal.h"
#include "store/key.h"
#include "store/presealing.h"
#include "store/seal.h"
#include "store/space.h"
#include "store/state.h"
#include "store/store.h"
#include "store/tally.h"

enum { PAGE_TARGET = 1 << 20 }; /* Bytes of records that one call reads, so that writes never wait long. */

/* Told of each row before it changes, in the records or among those set aside. An empty key means all of them. The
 * change may yet be undone. */
struct watcher {
    void (*before_change)(struct watcher *watcher, bytes key);
    struct watcher *next;
};

struct store {
    char *directory;
    int lock; /* On the directory. */
    struct tables tables;
    struct journal journal;
    struct space space;
    struct sealer sealer;
    struct presealing presealing; /* Of the frame that is being applied. */
    Store__State *state;
    struct totals totals;
    bool changed; /* Since the last commit. */
    struct histogram commit_us;
    struct watcher *watchers;
    struct bobbin_error damage; /* What a member of a cluster has found, until it copies the leader. */
};

#define INIT_DRAFT (TABLES_FILE ".init")
#define NEXT_DRAFT (TABLES_FILE ".new")
#define RESTORED_TABLES (TABLES_FILE ".restored")
#define RESTORED_JOURNAL (JOURNAL_FILE ".restored")

struct draft {
    struct store contents; /* It has no journal. */
    struct store *beside;  /* NULL for a new store. */
    bool instead;          /* That is to replace whatever its directory holds. */
    uint64_t journal_bytes, uncommitted;
    bool has_journal;
    bool ends_claim;
    bool shares_disk;       /* With writes that must not wait for it. */
    struct sealer unsealer; /* For the rows of a member's copy. */
};

/* draft.c: call it after writing rows to a draft. */
enum bobbin_code draft_pace(struct draft *draft, size_t written, struct bobbin_error *error);
enum bobbin_code draft_commit(struct draft *draft, struct bobbin_error *error);
/* Adds a row to the table of records that are set aside. The draft must not have that key yet. */
enum bobbin_code draft_put_aside(struct draft *draft, bytes key, bytes row, struct bobbin_error *error);
/* Deletes it, or the file that it has replaced, by degrees, since freeing a large file at once takes long. False when
 * nothing is left. From the first call on, it can only be closed. */
bool draft_shrink(struct draft *draft, uint64_t size);

/* install.c: installs a draft beside an open store, with this state in place of that one's. All before must be
 * committed. */
enum bobbin_code draft_replace(struct draft *draft, Store__State state, struct bobbin_error *error);

/* directory.c: BOBBIN_HELD if another process has the lock, which lasts until *fd is closed. */
enum bobbin_code directory_lock(const char *directory, int *fd, struct bobbin_error *error);
/* Makes it if need be, locks it, and sees that it is empty and private. */
enum bobbin_code directory_claim_empty(const char *directory, int *fd, struct bobbin_error *error);
/* The same, except that it may hold a store or what is left of one. */
enum bobbin_code directory_claim(const char *directory, int *fd, struct bobbin_error *error);

/* swap.c: the restored files must be synced. `number` goes into the names of those that they replace. */
enum bobbin_code swap_begin(const char *directory, unsigned *number, struct bobbin_error *error);
bool swap_has_begun(const char *directory);
enum bobbin_code swap_finish(const char *directory, struct bobbin_error *error); /* If one has begun. */
void swap_abandon(const char *directory); /* Deletes the restored files, unless it has begun. */

/* change.c: whether the store takes this as such a record. */
enum bobbin_code change_check_record(const struct record_id *id, bytes value, bool *live, struct bobbin_error *error);
Store__Frame *store_decode_frame(bytes body); /* On the heap; NULL unless it can be applied. */

/* write.c */
struct demand write_demand(struct store *store, Store__Entry **entries, size_t count);
/* Guarantees room for it, or finds the store cramped and commits. */
enum bobbin_code write_find_space(struct store *store, struct demand demand, struct bobbin_error *error);

/* store.c: as store_open, taking over a lock that is held. */
enum bobbin_code store_open_locked(const char *directory, int lock, struct store **out, struct bobbin_error *error);
/* Makes a failure the store's fault, and passes on its code. */
enum bobbin_code store_fail_on(struct store *store, enum bobbin_code code, const struct bobbin_error *error);
/* These take the state from the last commit, the second with the totals. */
enum bobbin_code store_read_settings(struct store *store, struct bobbin_error *error);
enum bobbin_code store_read_state(struct store *store, struct bobbin_error *error);

/* apply.c: the outcome depends on nothing but the entry and the store's contents. */
void apply_entry(struct store *store, const Store__Entry *entry, struct store_answer *answer);
void apply_frame(struct store *store, const Store__Frame *frame, struct store_answer *answers); /* Which may be NULL. */
bool apply_is_numbered(const Store__Entry *entry); /* By a client that the store must know. */
/* Answers an entry that needs no applying, because its client is forgotten or has sent it before. */
bool apply_answer_repeat(struct store *store, const Store__Entry *entry, struct store_answer *answer);
enum bobbin_code apply_explain(const struct store *store, enum bobbin_code code, struct bobbin_error *error);
/* The size of the apps and reservations that an entry creates, and that a full store would refuse. */
uint64_t apply_new_bytes(struct store *store, const Store__Entry *entry);

/* cramped.c: everything before must be committed. */
enum bobbin_code cramped_write(struct store *store, Store__Entry **entries, size_t count, struct store_answer *answers,
                               struct bobbin_error *error);
uint64_t cramped_bytes_to_spare(struct store *store, const Store__Entry *entry);

struct cramped_change {
    void (*make)(struct store *store, void *context); /* May be called twice. */
    void *context;
    uint64_t spared; /* Bytes at the file's end that it must leave alone. */
};

/* Makes and commits the change. If it does not fit it is undone, which is BOBBIN_FULL. */
enum bobbin_code cramped_commit(struct store *store, struct cramped_change change, struct bobbin_error *error);

/* rows.c: every change to the records, with their tallies. */
void rows_put(struct store *store, bytes key, bytes value, bool live);
void rows_put_sealed(struct store *store, bytes key, bytes sealed, bool live);
void rows_remove(struct store *store, bytes prefix);
void rows_remove_all(struct store *store);
void rows_tell_watchers(struct store *store, bytes key);
void rows_set_aside(struct store *store, bytes key);
/* Steps *key, from empty, through the keys that belong to `prefix`. At the end it is emptied, and this gives false. */
bool rows_next(struct store *store, enum table table, bytes prefix, struct key *buffer, bytes *key);

/* damage.c */
bool damage_can_do_without(enum bobbin_kind kind); /* Whether such a record may be set aside. */
/* Whether the records of a run are those that its tally counted, and with `deep`, intact too. */
bool damage_absent(struct tables *tables, bytes run, bool deep);
bool damage_is_in_seals(struct tables *tables, bytes prefix); /* Of any record under it. */
/* Whether all that may be wrong with a run shows in its records' seals, so that the intact ones can be trusted. */
bool damage_is_known(struct tables *tables, bytes run);
/* Whether the store has peers to copy. If so it notes the damage, and fills `error`. Any key will do. */
bool damage_is_for_peers(struct store *store, bytes key, struct bobbin_error *error);
/* Sets aside the first damaged record of a run, or erases it if it is a summary, and commits. Or else it explains why
 * the run cannot be read. */
enum bobbin_code damage_set_aside(struct store *store, bytes run, struct bobbin_error *error);
/* Whether an app must stay out of loads: it is live, and one of its attempts is set aside. */
bool damage_holds_back(struct store *store, bytes app);
/* Each of these fills `error` with what is wrong and what to do. */
enum bobbin_code damage_explain_record(bytes key, struct bobbin_error *error);
enum bobbin_code damage_explain_run(struct tables *tables, bytes run, struct bobbin_error *error);

/* aside.c: a `row` is a value of the table of records that are set aside. */
enum aside_cause aside_cause(bytes key, bytes row, bytes *sealed);
bytes aside_mark(bytes sealed, struct arena *arena); /* The row for what a repair found, which may be nothing. */
/* Fills `error` with why it is there and what to do. */
enum aside_cause aside_explain(struct store *store, bytes key, bytes row, struct bobbin_error *error);
/* Adds a line for each of the first `limit` records, and one for the rest. */
void aside_list_alarms(struct store *store, size_t limit, struct arena *arena, struct store_findings *findings);

/* quarantine.c: a move is a change that sets aside or restores. */
bool quarantine_is_move(const Store__Change *change);
enum bobbin_code quarantine_check(struct store *store, const Store__Change *change);
void quarantine_set_aside(struct store *store, bytes prefix);
void quarantine_restore(struct store *store, bytes prefix); /* All of it that is intact. */
/* Whether it writes a quarantined app anew, which brings back the attempts that went along. */
bool quarantine_is_ended_by(struct store *store, const Store__Change *change);
/* Adds the rows that a change would move. */
struct demand quarantine_demand(struct store *store, const Store__Change *change, struct demand demand);

/* history.c */
bool history_is_empty(const struct store *store);
bool history_holds(struct store *store, bytes app);
void history_set(struct store *store, uint64_t keep_ms);
int64_t history_cutoff_ms(const struct store *store, int64_t now_ms); /* Those made up to then have expired. */
int64_t history_kept_since_ms(const struct store *store, bytes summary, int64_t now_ms); /* To compare with that. */
void history_keep(struct store *store, bytes app, int64_t removal_ms); /* Just before the app is removed. */
/* Adds the summary that a change would make or drop. */
struct demand history_demand(struct store *store, const Store__Entry *entry, const Store__Change *change,
                             struct demand demand);
/* In a cramped store, has the entries make no summaries unless all will fit beside the reserve. Call it before weighing
 * them, so that none is refused for its summaries' sake. */
void history_give_way(struct store *store, Store__Entry **entries, size_t count);

/* meaning.c: fills `finding` unless all is fine. */
enum verdict { VERDICT_FINE, VERDICT_NOTE, VERDICT_PROBLEM };
enum verdict meaning_check(struct store *store, const struct record_id *id, bytes value, struct arena *arena,
                           struct bobbin_error *finding);

#endif
