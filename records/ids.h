/* Hadoop's ids as messages: built, read, written and ordered as Hadoop does. Results live in `arena`. */
#ifndef RECORDS_IDS_H
#define RECORDS_IDS_H

#include "records/ids.pb-c.h"
#include "records/record.h"

Yarn__ApplicationId *application_id_new(struct arena *arena, int64_t cluster_timestamp, int32_t number);
Yarn__ApplicationAttemptId *attempt_id_new(struct arena *arena, Yarn__ApplicationId *app, int32_t attempt);
Yarn__ContainerId *container_id_new(struct arena *arena, Yarn__ApplicationAttemptId *attempt, int64_t epoch,
                                    int64_t sequence);
Yarn__ReservationId *reservation_id_new(struct arena *arena, int64_t cluster_timestamp, int64_t number);
Yarn__NodeId *node_id_new(struct arena *arena, bytes host, int32_t port); /* Borrows `host`. */

int64_t container_number(int64_t epoch, int64_t sequence); /* The last part of a container's id. */
int64_t container_id_epoch(const Yarn__ContainerId *id);
int64_t container_id_sequence(const Yarn__ContainerId *id);

/* The rest take any of those five types. Parts that an id lacks count as zero. */

bool id_is_type(const ProtobufCMessageDescriptor *type);
/* NULL if `text` does not spell an id of this type. The result may borrow from `text`. */
void *id_parse(struct arena *arena, const ProtobufCMessageDescriptor *type, bytes text);
bytes id_print(struct arena *arena, const ProtobufCMessage *id);      /* A terminator follows the bytes. */
int id_compare(const ProtobufCMessage *a, const ProtobufCMessage *b); /* Both of one type. */

/* The id of the record that an application, attempt or reservation id names. */
struct record_id id_to_record_id(const ProtobufCMessage *id);

#endif
