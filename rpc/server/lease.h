/* Whether the holder has been heard from lately. It lives in memory only, so it starts afresh with the server. */
#ifndef RPC_SERVER_LEASE_H
#define RPC_SERVER_LEASE_H

#include <stdbool.h>
#include <stdint.h>

struct lease {
    unsigned length_ms;
    int64_t now_ms, expiry_ms;
};

struct lease lease_start(unsigned length_ms, int64_t now_ms);
/* Call it several times a second. After a longer gap the holder may have called unheard, so the lease starts afresh. */
void lease_advance(struct lease *lease, int64_t now_ms);
void lease_renew(struct lease *lease);
unsigned lease_left_ms(const struct lease *lease);
bool lease_has_lapsed(const struct lease *lease);

#endif
