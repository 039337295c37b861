/* What the files behind consensus.h share. Their functions are called with the lock held. */
#ifndef STORE_REPLICA_INTERNAL_H
#define STORE_REPLICA_INTERNAL_H

#include "base/vigil.h"
#include "store/replica/consensus.h"
#include "store/replica/links.h"

#include <pthread.h>

/* The latest word from a member. */
struct news {
    uint64_t id;
    int64_t heard_ms;
    Replica__Health *health; /* On the heap. */
};

/* A message that waits for the vote to be flushed. */
struct held {
    const char *peer;
    Replica__Message *message;
    bool in_line;
};

enum erasure { ERASURE_NONE, ERASURE_WANTED, ERASURE_BEGUN };

struct consensus {
    uint64_t cluster;
    Store__Member *self;
    struct log_site site;
    struct alert alert;
    struct links *links;
    pthread_t ticker, flusher;
    struct segments segments; /* These two belong to the thread that is flushing. */
    struct arena frame_arena;

    pthread_mutex_t mutex; /* For all that follows. */
    pthread_cond_t unflushed, progress, stop;
    bool stopping, is_full, is_flushing;
    struct bobbin_error fault;
    struct entries entries;
    struct engine *engine;
    struct outlook noticed;
    uint64_t awaited;     /* The index that the caller waits for, or 0. */
    struct vigil vigil;   /* For that entry. */
    uint64_t store_index; /* Of the store's last commit. */
    enum erasure erasure;
    uint64_t first_fresh; /* The segment before which an erasure leaves nothing. */

    struct arena held_arena;
    struct held *held;
    size_t held_count;

    struct news news[2 * CONSENSUS_MEMBERS_MAX];
    int64_t now_ms, announced_ms, tried_ms;
};

/* consensus.c: call it after anything that the engine does. */
void consensus_notice(struct consensus *consensus);
void consensus_send(void *context, const char *peer, Replica__Message *message, bool in_line);

/* flusher.c */
void *flusher_run(void *context); /* It takes the lock itself. */
bool flusher_is_wanted(const struct consensus *consensus);
/* Flushes on this thread, which spares a wake-up, unless another is at it. It lets go of the lock meanwhile. */
void flusher_stand_in(struct consensus *consensus, const struct chore *chore);

/* gossip.c */
void gossip_hear(struct consensus *consensus, uint64_t id, const Replica__Health *health);
void gossip_tick(struct consensus *consensus);
bool gossip_hand_over(struct consensus *consensus, uint64_t id); /* As consensus_hand_over, but it only starts. */
bool gossip_has_heir(const struct consensus *consensus);
bool gossip_must_wait_its_turn(const struct consensus *consensus, uint64_t id); /* To be sent the marker. */
Replica__Health gossip_health(const struct consensus *consensus, uint64_t id);  /* Borrows the digest. */

#endif
