/* A connection to one server, which is made again when it is lost. One thread at a time may use it, with one request in
 * flight: the server drops a connection where a reply must wait behind a large one. Times are system_now_ms's. */
#ifndef RPC_CLIENT_LINK_H
#define RPC_CLIENT_LINK_H

#include "rpc/client/credentials.h"
#include "rpc/protocol.pb-c.h"

struct link;

/* Does not dial yet. What `credentials` point to must outlive the link. */
enum bobbin_code link_open(const char *url, struct credentials credentials, struct link **out,
                           struct bobbin_error *error);
void link_close(struct link *link);
const char *link_url(const struct link *link);

/* Starts a first dial that can tell why it failed. Without one, link_send dials. */
void link_dial(struct link *link);
/* Sets `outcome`, perhaps to BOBBIN_OK. Returns false if that dial is still under way at `until_ms`. */
bool link_await_dial(struct link *link, int64_t until_ms, struct bobbin_error *outcome);
/* Starts afresh if seconds of dialing have led nowhere. */
void link_revive(struct link *link);

/* Fills in the request's version and secret, and returns its size. */
size_t link_stamp(const struct link *link, Rpc__Request *request);
/* Returns false if there was no connection by `until_ms`, so that nothing went out. */
bool link_send(struct link *link, Rpc__Request *request, int64_t until_ms);
/* Returns one of nng's codes. After NNG_ETIMEDOUT the request is still in flight. */
int link_receive(struct link *link, int64_t until_ms, struct arena *arena, Rpc__Reply **out);
/* When the request in flight went out, or 0 if there is none. */
int64_t link_sent_ms(const struct link *link);
/* Gives up the request in flight, if any. */
void link_abandon(struct link *link);

#endif
