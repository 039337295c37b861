/* Holding the store: the claim, and a thread that renews its lease. */
#include "rpc/client/client.h"

#include "base/system.h"

enum {
    RENEWALS_PER_LEASE = 4,
    COURTESY_MS = 1000, /* For a renewal or a release, neither of which is worth holding up a close. */
};

static void renew(struct bobbin *client)
{
    struct arena arena = {0};
    Rpc__Request request = {CALL(RENEW, renew, EMPTY)};
    struct exchange exchange = {.request = &request, .arena = &arena, .deadline_ms = COURTESY_MS};
    /* A failure shows in the next read or write, if it matters. */
    if (client_call(client, &exchange, &(struct bobbin_error){0}) == BOBBIN_OK)
        client->renewal.interval_ms = exchange.reply->lease_ms / RENEWALS_PER_LEASE;
    arena_free(&arena);
}

static void *keep_renewing(void *context)
{
    struct bobbin *client = context;
    struct renewal *renewal = &client->renewal;
    pthread_mutex_lock(&renewal->mutex);
    while (!renewal->stopping) {
        if (system_wait_until(&renewal->stop, &renewal->mutex, system_now_ms() + renewal->interval_ms))
            continue;
        pthread_mutex_unlock(&renewal->mutex);
        renew(client);
        pthread_mutex_lock(&renewal->mutex);
    }
    pthread_mutex_unlock(&renewal->mutex);
    return NULL;
}

static void start_renewing(struct bobbin *client, unsigned lease_ms)
{
    struct renewal *renewal = &client->renewal;
    pthread_mutex_lock(&renewal->mutex);
    if (!renewal->running) {
        renewal->running = true;
        renewal->interval_ms = lease_ms / RENEWALS_PER_LEASE;
        renewal->thread = system_start_thread(keep_renewing, client);
    }
    pthread_mutex_unlock(&renewal->mutex);
}

enum bobbin_code bobbin_claim(struct bobbin *client, const char *name, uint64_t if_lapsed, struct bobbin_error *error)
{
    Rpc__Claim claim = RPC__CLAIM__INIT;
    claim.name = bytes_of_text(name);
    claim.has_name = claim.name.len > 0;
    claim.if_lapsed = if_lapsed;
    claim.has_if_lapsed = if_lapsed != 0;
    struct arena arena = {0};
    Rpc__Request request = {CALL(CLAIM, claim, &claim)};
    struct exchange exchange = {.request = &request, .arena = &arena};
    bobbin_drain(client); /* Earlier writes belong to the earlier generation. */
    enum bobbin_code code = client_call_numbered(client, &exchange, error);
    if (code == BOBBIN_OK) {
        client->generation = exchange.reply->generation;
        start_renewing(client, exchange.reply->lease_ms);
    }
    arena_free(&arena);
    return code;
}

void claim_give_up(struct bobbin *client)
{
    struct renewal *renewal = &client->renewal;
    if (!renewal->running)
        return;
    pthread_mutex_lock(&renewal->mutex);
    renewal->stopping = true;
    pthread_cond_signal(&renewal->stop);
    pthread_mutex_unlock(&renewal->mutex);
    pthread_join(renewal->thread, NULL);

    struct arena arena = {0};
    Rpc__Request request = {CALL(RELEASE, release, EMPTY)};
    struct exchange exchange = {.request = &request, .arena = &arena, .deadline_ms = COURTESY_MS};
    client_call_numbered(client, &exchange, &(struct bobbin_error){0}); /* If this fails, the lease lapses. */
    arena_free(&arena);
}
