/* Where each kind of record keeps its own id. `record` is a message of the kind's type. */
#ifndef RECORDS_OWN_ID_H
#define RECORDS_OWN_ID_H

#include "records/record.h"

/* False if the record holds no whole id. A kind with only one record needs none. */
bool own_id_get(enum bobbin_kind kind, const void *record, struct record_id *out);
/* Writes `id` into a record that has left it out. A reservation stays without, as Hadoop stores it. */
void own_id_supply(const struct record_id *id, void *record, struct arena *arena);

#endif
