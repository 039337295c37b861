/* What a store makes of its log, whether it is served or stopped. */
#ifndef STORE_REPLICA_FOLLOWING_H
#define STORE_REPLICA_FOLLOWING_H

#include "store/member.h"
#include "store/replica/segments.h"

struct log_site following_site(const struct store *store);
struct log_site following_site_of_draft(const struct draft *draft);

/* These are member_apply. `contents` is the message in the entry's data, if it has one. */
enum bobbin_code following_apply(struct store *store, const Replica__Entry *entry, struct arena *arena,
                                 struct bobbin_error *error);
enum bobbin_code following_apply_unpacked(struct store *store, const Replica__Entry *entry,
                                          const ProtobufCMessage *contents, struct store_answer *answers,
                                          struct bobbin_error *error);
enum bobbin_code following_explain_loss(const struct store *store, struct bobbin_error *error); /* Of the next entry. */
bool following_has_writes(const Replica__Entry *entry); /* Its data is then a store.Frame. */

#endif
