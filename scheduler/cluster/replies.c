#include "scheduler/cluster/replies.h"

#include "scheduler/cluster/kept.h"

#include <stdlib.h>

static int32_t next_id(int32_t id)
{
    return id == INT32_MAX ? 0 : id + 1;
}

enum echo replies_judge(const struct replies *replies, int32_t response_id)
{
    if (response_id == replies->last_id)
        return ECHO_CURRENT;
    return replies->any && next_id(response_id) == replies->last_id ? ECHO_REPEAT : ECHO_ASTRAY;
}

void replies_add(struct replies *replies, const ProtobufCMessage *news)
{
    replies->last_id = next_id(replies->last_id);
    replies->any = true;
    if (news != NULL)
        keep_message(&replies->last, news);
    else if (replies->last.len > 0)
        keep_bytes(&replies->last, (bytes){0});
}

void replies_clear(struct replies *replies)
{
    free(replies->last.data);
    *replies = (struct replies){0};
}
