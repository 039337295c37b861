/* As plain.h, for the structs of bobbin_reservations.h. */
#ifndef RPC_CLIENT_PLAIN_RESERVATION_H
#define RPC_CLIENT_PLAIN_RESERVATION_H

#include "rpc/client/plain.h"

enum bobbin_code definition_from_plain(struct arena *arena, const struct bobbin_definition *given,
                                       Yarn__ReservationDefinition **out, struct bobbin_error *error);

struct bobbin_reservation plain_reservation(struct arena *arena, const Cluster__ReservationReport *report);
struct bobbin_refusal plain_refusal(const Cluster__Refusal *refusal);

#endif
