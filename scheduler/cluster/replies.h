/* The numbered answers to one master or node. The last is kept, since it may have been lost. Start from zeroes. */
#ifndef SCHEDULER_CLUSTER_REPLIES_H
#define SCHEDULER_CLUSTER_REPLIES_H

#include "base/arena.h"

struct replies {
    int32_t last_id;
    bool any;
    bytes last; /* Packed, or empty if there was nothing in it to repeat. */
};

enum echo { ECHO_CURRENT, ECHO_REPEAT, ECHO_ASTRAY };

/* What a call means by the response id that it carries. */
enum echo replies_judge(const struct replies *replies, int32_t response_id);
/* Numbers one more answer and keeps `news`, its part that cannot be worked out again. That may be NULL. */
void replies_add(struct replies *replies, const ProtobufCMessage *news);
void replies_clear(struct replies *replies);

#endif
