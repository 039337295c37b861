/* The meta table: the format version, and the state that is not records. */
#ifndef STORE_STATE_H
#define STORE_STATE_H

#include "store/format.pb-c.h"
#include "store/tables.h"

/* A member of a cluster has a format of its own, since a bobbin that took it for a single server would harm it.
 * So has any store with history. */
enum { STATE_FORMAT_SINGLE = 1, STATE_FORMAT_MEMBER, STATE_FORMAT_HISTORY, STATE_FORMAT = STATE_FORMAT_HISTORY };

#define STATE_FORMAT_NAME "format"
#define STATE_NAME "state"

/* A generation is the number of claims, above a nonce of 32 bits. */
static inline uint64_t generation_claims(uint64_t generation)
{
    return generation >> 32;
}

static inline uint64_t generation_after(uint64_t generation, uint64_t claims, uint32_t nonce)
{
    return (generation_claims(generation) + claims) << 32 | nonce;
}

enum bobbin_code state_check_format(const char *path, uint32_t format, struct bobbin_error *error);
/* Refuses a newer format. The state and all that it points to are on the heap, until state_free. */
enum bobbin_code state_read(struct tables *tables, Store__State **out, struct bobbin_error *error);
void state_write(struct tables *tables, const Store__State *state);
void state_free(Store__State *state); /* Accepts NULL. */

const Store__Client *state_find_client(const Store__State *state, uint64_t number); /* NULL if it is forgotten. */
/* Makes a client the most recently active. To fit a new one it forgets the least recent, but never the holder. */
Store__Client *state_use_client(Store__State *state, uint64_t number);
void state_set_holder(Store__State *state, const char *name, uint64_t client); /* NULL ends the claim. */
void state_forget_clients(Store__State *state);
void state_set_grants(Store__State *state, bytes grants);
void state_leave_cluster(Store__State *state);

#endif
