/* The writes that wait for the driver to take them. */
#ifndef SCHEDULER_CLUSTER_CHANGES_H
#define SCHEDULER_CLUSTER_CHANGES_H

#include "scheduler/cluster/model.h"

void changes_put(struct changes *changes, struct record_id id, const ProtobufCMessage *record);
void changes_remove(struct changes *changes, struct record_id id);
size_t changes_take(struct changes *changes, const struct scheduler_change **out);

#endif
