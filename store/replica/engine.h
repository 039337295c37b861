/* Raft itself, which is libraft's. Each call takes one event, changes the entries and says what to send. There is no
 * I/O, clock or thread here, and libraft is known nowhere else. */
#ifndef STORE_REPLICA_ENGINE_H
#define STORE_REPLICA_ENGINE_H

#include "store/replica/entries.h"

enum {
    ENGINE_TICK_MS = 20,
    ENGINE_HEARTBEAT_MS = 100,
    ENGINE_ELECTION_MS = 400, /* Up to twice this. Two such waits in a row must end within 2 s. */
    ENGINE_STALL_MS = 10000,  /* A leader gives way if no follower flushes its entries for this long. */
};

struct engine;

struct outlet {
    /* Borrows the message, which has only its receiver, term and what it says. An entry may lack its data, and a
     * large one does, so that waiting costs no memory. It must not leave before the vote is flushed. Messages that are
     * `in_line` must keep their order; the rest must not wait behind them. Any may be lost. */
    void (*send)(void *context, const char *peer, Replica__Message *message, bool in_line);
    void *context;
};

enum bobbin_code engine_check_support(struct bobbin_error *error);
/* Borrows the entries, which only it may add to from now on. */
struct engine *engine_open(const Store__Member *self, struct entries *entries, struct outlet outlet, int64_t now_ms,
                           unsigned seed);
void engine_close(struct engine *engine); /* Accepts NULL. */

void engine_tick(struct engine *engine, int64_t now_ms);
void engine_receive(struct engine *engine, const Replica__Message *message);
void engine_note_flushed(struct engine *engine); /* Call it after entries_note_flushed. */
/* The store has committed this. A marker that is not yet among the entries is passed over. */
void engine_mark(struct engine *engine, const Store__Marker *marker);

/* On the leader. The first gives the entry's index, or 0 if it is refused. The second needs a voter that has all the
 * entries, and gives false for any other. */
uint64_t engine_submit(struct engine *engine, Replica__Entry__Kind kind, bytes data);
bool engine_hand_over(struct engine *engine, uint64_t id);
uint64_t engine_matched(const struct engine *engine, uint64_t id); /* How far that member has flushed. */

struct standing {
    uint64_t term;
    uint64_t leader; /* Its id, or 0. */
    bool leads, hands_over;
    bool retreats; /* After a stall. */
    uint64_t committed;
};

struct standing engine_standing(struct engine *engine);

#endif
