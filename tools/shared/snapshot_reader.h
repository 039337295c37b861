/* Reads a store as it was at one instant, through its server, while writes go on. It needs the role admin. The server
 * cuts a snapshot off if no page is asked for in a minute, or if too much changes meanwhile. */
#ifndef TOOLS_SHARED_SNAPSHOT_READER_H
#define TOOLS_SHARED_SNAPSHOT_READER_H

#include "rpc/client/client.h"
#include "store/snapshot.h"

struct snapshot_reader {
    struct bobbin *client;
    uint64_t number;
    struct snapshot_facts facts;
    bool unreachable; /* The server, in the last visit. */
};

/* Takes the snapshot. After success the caller must close the reader. */
enum bobbin_code snapshot_reader_open(struct snapshot_reader *reader, struct bobbin *client, enum snapshot_scope scope,
                                      struct bobbin_error *error);
void snapshot_reader_close(struct snapshot_reader *reader);

/* Visits every record, showing progress as `step`. It can be repeated, and gives the same each time.
 *
 * `damaged` gets each app, attempt, reservation or token that cannot be used, with its stored bytes as found: first
 * those that are set aside, and the others in their turn. Any other damage fails the visit. `sound` gets the rest in
 * the order of the kinds and ids, with each app followed by its attempts. Unlike a load, it also gets attempts without
 * an app, and live apps that have a damaged attempt. Any summaries come last, each to the one or the other. */
enum bobbin_code snapshot_reader_visit(struct snapshot_reader *reader, const char *step, struct store_visitor sound,
                                       struct store_visitor damaged, struct bobbin_error *error);

#endif
