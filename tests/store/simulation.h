/* Engines with real logs on a scripted network and clock. Every step checks that they agree on what is committed. */
#ifndef TESTS_STORE_SIMULATION_H
#define TESTS_STORE_SIMULATION_H

#include "store/replica/engine.h"
#include "tests/support/scratch.h"

enum { NODES = 5, IN_FLIGHT_MAX = 512 };

struct node {
    Store__Member self;
    struct log_site site;
    struct entries entries;
    struct segments segments;
    struct engine *engine;    /* NULL while it is down. */
    Store__Marker *committed; /* What its store would have on disk. */
    uint64_t checked;         /* Its entries up to here have been compared. */
    Replica__Frame *flushing; /* Taken from the entries, and not yet on the disk. */
};

struct simulation {
    struct node nodes[NODES];
    Replica__Message *in_flight[IN_FLIGHT_MAX];
    size_t in_flight_count;
    bool (*passes)(const Replica__Message *message); /* NULL lets all through. */
    int64_t now_ms;
    unsigned seed;
    uint64_t committed; /* The highest that any node has known. */
    size_t restarts;    /* Markers that were delivered. */
};

extern struct simulation simulation;

/* The first `voters` nodes are a cluster, and the rest wait to be added. Ids count from 1. */
void simulation_start(size_t voters, unsigned seed);
void simulation_end(void);
struct node *node_numbered(uint64_t id);

void node_start(struct node *node);
void node_crash(struct node *node);
void node_flush(struct node *node);  /* One half of a flush, so that something can happen in between. */
void node_commit(struct node *node); /* As its store would, after applying or copying. */
uint64_t node_submit(struct node *node, size_t size);
/* Adds, promotes or removes another node, whichever is next for it. False if the leader may not now. */
bool node_change_roster(struct node *leader, uint64_t id);
bool node_leads(struct node *node);

void simulation_tick(void);
void simulation_deliver(size_t which, bool keeps_copy);
void simulation_drop(size_t which);
/* Ticks, with every flush and delivery done at once. */
void simulation_run(int64_t ms);
struct node *simulation_leader(void); /* The one of the highest term, or NULL. */

#endif
