#include "rpc/server/lease.h"

struct lease lease_start(unsigned length_ms, int64_t now_ms)
{
    return (struct lease){length_ms, now_ms, now_ms + length_ms};
}

void lease_advance(struct lease *lease, int64_t now_ms)
{
    /* Holders renew four times in a lease, so one that is alive outlasts any shorter gap. */
    bool stalled = now_ms - lease->now_ms > lease->length_ms / 2;
    lease->now_ms = now_ms;
    if (stalled)
        lease_renew(lease);
}

void lease_renew(struct lease *lease)
{
    lease->expiry_ms = lease->now_ms + lease->length_ms;
}

unsigned lease_left_ms(const struct lease *lease)
{
    return lease_has_lapsed(lease) ? 0 : (unsigned)(lease->expiry_ms - lease->now_ms);
}

bool lease_has_lapsed(const struct lease *lease)
{
    return lease->now_ms >= lease->expiry_ms;
}
