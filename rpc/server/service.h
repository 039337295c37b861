/* The meaning of the protocol: takes requests as bytes and hands back replies. It knows nothing of sockets.
 * Use a service from one thread at a time. */
#ifndef RPC_SERVER_SERVICE_H
#define RPC_SERVER_SERVICE_H

#include "rpc/protocol.pb-c.h"
#include "rpc/server/server.h"

enum { SERVICE_GROUP_MAX = 64 };

struct service;

/* As the transport knows it. */
enum sender {
    SENDER_STRANGER, /* It must show a secret. */
    SENDER_OWNER,
    SENDER_VISITOR, /* A reader, whatever secret it shows. A wrong one is still refused. */
};

struct message {
    bytes body;
    enum sender sender;
    int64_t arrival_us;
    void (*answer)(void *context, const Rpc__Reply *reply);
    void *context;
    struct question *question; /* A visitor's; otherwise NULL. */
};

/* Reads the configuration, opens the store and surveys it. */
enum bobbin_code service_open(const struct server_options *options, struct service **out, struct bobbin_error *error);
enum bobbin_code service_close(struct service *service, struct bobbin_error *error); /* Accepts NULL. */

/* For a server that is sure to start: stores its settings and allocates the reserve. */
enum bobbin_code service_configure(struct service *service, struct store_settings settings, struct bobbin_error *error);
/* For a member of a cluster; a single server has no URL, and nothing to join. `alert` is called on any thread when
 * service_handle is wanted soon, even without messages, until the service leaves or closes. */
const char *service_member_url(const struct service *service);
enum bobbin_code service_join_cluster(struct service *service, void (*alert)(void *context), void *context,
                                      struct bobbin_error *error);
void service_leave_cluster(struct service *service); /* Accepts NULL. */
bool service_is_busy(const struct service *service); /* So service_handle is wanted again at once. */

/* Names a listener in the status. Borrows `url` for the service's life. */
void service_add_listener(struct service *service, const char *url);

/* Reads the configuration again. A bad one raises an alarm, and leaves the old one in force. */
void service_reload(struct service *service);

/* Answers each message; the writes among them share a flush. A failure is the store's: some messages then stay
 * unanswered, and the service can only be closed. */
enum bobbin_code service_handle(struct service *service, const struct message *messages, size_t count,
                                struct bobbin_error *error);
/* Call it several times a second. It runs the scheduler's timers, and between writes it commits and looks for disk
 * space. Fails likewise. */
enum bobbin_code service_tend(struct service *service, struct bobbin_error *error);

#endif
