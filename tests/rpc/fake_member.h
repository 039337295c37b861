/* Stand-ins for a cluster's members, over TLS on loopback, that say what a test tells them to. They borrow the
 * authority of the fixture's store. */
#ifndef TESTS_RPC_FAKE_MEMBER_H
#define TESTS_RPC_FAKE_MEMBER_H

#include "rpc/endpoint.h"
#include "tests/rpc/fixture.h"

struct script {
    bool silent;
    const char *leader; /* Its own URL if it leads, or NULL during an election. */
    bool in_doubt;
    unsigned write_ms; /* How long a write or a compaction takes. */
};

struct heard {
    unsigned requests, writes, renewals, compactions;
    uint64_t client, sequence; /* Of the last write. */
};

struct fake_member;

/* Members with the same id are one member at two addresses. Each starts without a leader. */
struct fake_member *fake_start(uint64_t id);
void fake_stop(struct fake_member *member); /* Does nothing the second time. */
void fake_stop_all(void);

const char *fake_url(const struct fake_member *member);
void fake_play(struct fake_member *member, struct script script);
struct heard fake_heard(struct fake_member *member);

#endif
