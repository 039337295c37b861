/* What lies behind bobbin_reservations.h: as the public calls, but with the reports as messages. */
#ifndef RPC_CLIENT_RESERVATIONS_H
#define RPC_CLIENT_RESERVATIONS_H

#include "rpc/client/cluster.h"

struct reservation_call {
    struct bobbin *client;
    struct arena *arena;
    const char *id;
    Cluster__ReservationReport *report; /* After a success. */
    Cluster__Refusal *refusal;          /* After a failure, if the plan refused. */
};

enum bobbin_code client_reserve(struct reservation_call *call, const char *user, const char *queue,
                                const struct bobbin_definition *definition, struct bobbin_error *error);
enum bobbin_code client_update_reservation(struct reservation_call *call, const struct bobbin_definition *definition,
                                           struct bobbin_error *error);
enum bobbin_code client_get_reservation(struct reservation_call *call, struct bobbin_error *error);
enum bobbin_code client_list_reservations(struct bobbin *client, const struct bobbin_reservation_filter *filter,
                                          cluster_visit *visit, void *context, struct bobbin_error *error);

#endif
