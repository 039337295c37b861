/* The writes that wait for the driver to take them. */
#ifndef SCHEDULER_CLUSTER_CHANGES_H
#define SCHEDULER_CLUSTER_CHANGES_H

#include "scheduler/cluster/model.h"

void changes_put(struct changes *changes, struct record_id id, const ProtobufCMessage *record);
void changes_put_packed(struct changes *changes, struct record_id id, bytes record);
void changes_remove(struct changes *changes, struct record_id id);
void changes_warn(struct changes *changes, const char *warning); /* Of the last one. Copies it. */
size_t changes_take(struct changes *changes, const struct scheduler_change **out);

#endif
