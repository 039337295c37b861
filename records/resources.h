/* Resources and requests for them. Results live in `arena` and borrow their arguments. */
#ifndef RECORDS_RESOURCES_H
#define RECORDS_RESOURCES_H

#include "base/arena.h"
#include "records/resources.pb-c.h"

Yarn__Resource *resource_new(struct arena *arena, int64_t memory_mb, int32_t vcores);
Yarn__Priority *priority_new(struct arena *arena, int32_t priority);
/* For guaranteed containers. `host` may also be a rack, or "*". */
Yarn__ResourceRequest *resource_request_new(struct arena *arena, int32_t priority, bytes host,
                                            Yarn__Resource *capability, int32_t containers);

/* These take NULL for zero. */
int resource_compare(const Yarn__Resource *a, const Yarn__Resource *b); /* By memory, then vcores. */
int priority_compare(const Yarn__Priority *a, const Yarn__Priority *b); /* The larger number first, as in Hadoop. */

/* By priority, host, then capability. */
int resource_request_compare(const Yarn__ResourceRequest *a, const Yarn__ResourceRequest *b);

#endif
