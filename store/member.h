/* A store as a member of a cluster. The cluster's log takes the journal's place, and every member must make the same of
 * it, so nothing here may depend on this member's disk or damage. store/replica/ drives it. */
#ifndef STORE_MEMBER_H
#define STORE_MEMBER_H

#include "store/draft.h"

const Store__Member *roster_find(const Store__Roster *roster, uint64_t id); /* NULL if there is none. */
bool roster_votes_alone(const Store__Roster *roster, uint64_t id);

/* NULL for a single server. These two last until the store's next change. */
const Store__Membership *member_of(const struct store *store);
bytes member_grants(const struct store *store);
bool member_is_committed(const struct store *store); /* Up to its marker. */

/* On the leader: marks the entries that its disk has no room for, so that all members refuse them. If it is full, that
 * includes any above `cramped_size_max`. */
enum bobbin_code member_weigh(struct store *store, Store__Frame *frame, size_t cramped_size_max,
                              struct bobbin_error *error);
/* Does some of the work of member_apply while the leader waits for its disk. It changes nothing. */
void member_prepare(struct store *store, const Store__Frame *frame);
/* Applies the next entry of the log, and moves the marker to it. A NULL roster stays as it is, and `answers` may be
 * NULL. BOBBIN_FULL has changed nothing, and any other failure is the store's fault. */
enum bobbin_code member_apply(struct store *store, const Store__Frame *frame, Store__Marker marker,
                              struct store_answer *answers, struct bobbin_error *error);

bool member_is_full(const struct store *store);
/* What a read has found wrong with the records, or NULL. A member sets nothing aside, and copies the leader instead. */
const char *member_damage(const struct store *store);

/* What a copy needs beside the rows of a snapshot that is opened at the same time. */
bytes member_pack_state(const struct store *store, struct arena *arena);
enum bobbin_code member_begin_copy(struct store *store, struct draft **out, struct bobbin_error *error);
/* Adds a row of such a snapshot. Another thread may do this while the store is in use. */
enum bobbin_code member_copy_row(struct draft *copy, bytes key, bytes sealed, bool set_aside,
                                 struct bobbin_error *error);
/* Puts the copy in place of the records. A refusal is not the store's fault unless store_fault says so. */
enum bobbin_code member_install_copy(struct draft *copy, bytes state, struct bobbin_error *error);

#endif
