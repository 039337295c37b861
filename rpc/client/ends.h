/* The ends of containers that a node has reported, but that their masters may not have yet. Start from zeroes. */
#ifndef RPC_CLIENT_ENDS_H
#define RPC_CLIENT_ENDS_H

#include "rpc/client/plain.h"

struct kept_end {
    struct kept_end *prev, *next;
    int32_t response_id; /* Of the heartbeat that reported it, or 0 for a registration. */
    int32_t exit_status;
    size_t text_size;
    const char *diagnostics;
    char id[];
};

struct ends {
    struct kept_end *first;
    size_t count, text_size;
};

/* Keeps those of the containers that have ended. */
void ends_keep(struct ends *ends, const struct bobbin_container *containers, size_t count, int32_t response_id);
void ends_drop_before(struct ends *ends, int32_t response_id);
/* A registration has listed them all. */
void ends_renumber(struct ends *ends);
void ends_clear(struct ends *ends);

#endif
