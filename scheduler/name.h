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

#endif
