/* The name of a user, queue or plan. A record may hold any bytes there. */
#ifndef SCHEDULER_NAME_H
#define SCHEDULER_NAME_H

#include "base/bytes.h"

struct name {
    bytes exact;       /* For comparing. */
    const char *shown; /* For people: whole, with all that is not plain text escaped. */
};

struct name name_copy(bytes exact);
void name_free(struct name *name);

/* Whether `name` is all of a queue's `path`, or the part after one of its dots. */
bool name_ends_path(bytes name, bytes path);
/* Whether a record's queue, which is a full path or a last name, is `wanted` or lies below it. */
bool name_is_within(bytes queue, bytes wanted);

#endif
