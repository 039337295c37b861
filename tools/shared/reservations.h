/* Reservations as commands find and show them. */
#ifndef TOOLS_SHARED_RESERVATIONS_H
#define TOOLS_SHARED_RESERVATIONS_H

#include "rpc/client/reservations.h"
#include "tools/commands.h"

/* Connects if need be, and leaves the reservation's report in *out. */
enum bobbin_code reservations_fetch(struct job *job, const char *id, struct reservation_call *out,
                                    struct bobbin_error *error);
/* As lines for people, or as JSON. */
void reservations_show(struct job *job, const Cluster__ReservationReport *report);

#endif
