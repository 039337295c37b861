/* A file that a node fetches before it starts a container. */
#ifndef RECORDS_LOCAL_RESOURCE_H
#define RECORDS_LOCAL_RESOURCE_H

#include "base/arena.h"
#include "base/error.h"
#include "records/launch.pb-c.h"

struct local_resource_parts {
    const char *uri;
    Yarn__LocalResourceType type;
    Yarn__LocalResourceVisibility visibility;
    int64_t size, timestamp;
    bool upload_to_shared_cache;
};

/* Splits the URI as Hadoop's URL.fromURI does, dropping any query and fragment. The result lives in `arena`.
 * An error does not quote the URI, which may hold a password. */
enum bobbin_code local_resource_new(struct arena *arena, const struct local_resource_parts *parts,
                                    Yarn__LocalResource **out, struct bobbin_error *error);

#endif
