/* How a stopped store becomes a member of a cluster, and a single server again. Each change is one commit. */
#ifndef STORE_REPLICA_FOUNDING_H
#define STORE_REPLICA_FOUNDING_H

#include "store/counters.h"

/* BOBBIN_UNSUPPORTED, saying what is missing, if this program was built without libraft. */
enum bobbin_code founding_check_support(struct bobbin_error *error);

/* Makes a store the only member of a new cluster: a single server's, or a member's that has applied its log. Its claim
 * and clients carry on. `grants` are packed. */
enum bobbin_code founding_begin_cluster(struct store *store, const Store__Member *self, bytes grants,
                                        struct bobbin_error *error);
/* Makes the empty draft of a new store a member that has yet to copy its records. */
enum bobbin_code founding_prepare_member(struct draft *draft, uint64_t cluster, const Store__Member *self,
                                         struct bobbin_error *error);

/* The latest entry of a member's log. The survivor with the highest term, and then index, has lost the least. */
struct log_end {
    uint64_t term, index;
    Store__Roster *roster; /* As of that entry, in the arena. */
    int64_t written_ms;    /* By the wall clock; 0 if that is not known. */
    bool has_records;      /* Those that lead up to the log. A member that is copying has not. */
};

enum bobbin_code founding_inspect(struct store *store, struct arena *arena, struct log_end *out,
                                  struct bobbin_error *error);
/* Applies all of the log of a member that has its records, since any entry may have been acknowledged. It first marks
 * the store as leaving, after which it cannot be served as a member. It can be repeated. */
enum bobbin_code founding_apply_log(struct store *store, struct bobbin_error *error);
/* These two follow that. The first fences and forgets every client, and moves the numbers past any that were lost. */
enum bobbin_code founding_fence(struct store *store, struct counter_terms terms, struct counters *out,
                                struct bobbin_error *error);
/* Makes a member a single server, and deletes its log. */
enum bobbin_code founding_leave_cluster(struct store *store, struct bobbin_error *error);

struct writes_visitor {
    enum bobbin_code (*visit)(void *context, const Store__Frame *frame, size_t size, struct bobbin_error *error);
    void *context;
};

/* Visits the writes that a member's log has beyond this state of its store, which need not open. */
enum bobbin_code founding_visit_log(const char *directory, const Store__State *state, struct writes_visitor visitor,
                                    struct bobbin_error *error);

#endif
