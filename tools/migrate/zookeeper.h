/* What the reading and the writing of ZKRMStateStore's nodes share. */
#ifndef TOOLS_MIGRATE_ZOOKEEPER_H
#define TOOLS_MIGRATE_ZOOKEEPER_H

#include "tools/migrate/format.h"
#include "tools/migrate/zookeeper_session.h"

/* Version 0.0, which an RM refuses. An export writes it first, and replaces it last. */
#define ZK_UNFINISHED bytes_of("\x08\x00\x10\x00", 4)

enum bobbin_code zk_read(const struct place *source, struct intake *intake, struct bobbin_error *error);

/* What fits within jute.maxbuffer, which bounds each record and each list of children. Start from zero and a limit. */
struct zk_room {
    size_t limit;
    int splits[BOBBIN_KINDS]; /* The layout for each kind, once all records have been counted. */
    struct zk_list *lists;
    size_t attempts_bytes; /* The list of the latest app. */
    struct arena arena;
};

enum bobbin_code zk_room_check(const struct zk_room *room, const char *root, const struct record_id *id, bytes value,
                               struct bobbin_error *error);
/* Warns of each list that grows too long. */
void zk_room_count(struct zk_room *room, const struct record_id *id);
void zk_room_free(struct zk_room *room);

#endif
