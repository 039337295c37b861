/* Ids as keys of rankings, which then are in Hadoop's order, and sets of keys. */
#ifndef SCHEDULER_CLUSTER_KEYS_H
#define SCHEDULER_CLUSTER_KEYS_H

#include "records/ids.h"
#include "scheduler/ranking.h"

/* The parts of a key. An app's has only the first two. */
enum { KEY_TIMESTAMP, KEY_APP, KEY_ATTEMPT, KEY_CONTAINER };

/* A part that the id lacks counts as zero, as does NULL. */
struct rank_key app_key(const Yarn__ApplicationId *id);
struct rank_key attempt_key(const Yarn__ApplicationAttemptId *id);
struct rank_key container_key(const Yarn__ContainerId *id);
struct rank_key app_key_of(struct rank_key key);

Yarn__ApplicationId *app_id_of(struct arena *arena, struct rank_key key);
Yarn__ApplicationAttemptId *attempt_id_of(struct arena *arena, struct rank_key key);
Yarn__ContainerId *container_id_of(struct arena *arena, struct rank_key key);

/* A zeroed set is empty. */
struct key_set {
    struct ranking members;
    size_t count;
};

/* These say whether they changed the set. */
bool key_set_add(struct key_set *set, struct rank_key key);
bool key_set_remove(struct key_set *set, struct rank_key key);
bool key_set_take_first(struct key_set *set, struct rank_key *out);
void key_set_clear(struct key_set *set);

#endif
