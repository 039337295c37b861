/* A table's cell from a field of a message. */
#ifndef TOOLS_COLUMNS_H
#define TOOLS_COLUMNS_H

#include "base/arena.h"

enum style {
    PLAIN,
    TIME,
    AMOUNT,   /* Negative if there is none. */
    STATE,    /* An enum, which reads "live" if it is absent. */
    FRACTION, /* As a percentage. */
};

struct column {
    const char *title; /* NULL after the last. */
    enum style style;
    const char *path[4]; /* Names of fields, from the outside in. A list gives its first item. */
};

bytes column_cell(const struct column *column, const ProtobufCMessage *message, struct arena *arena);

#endif
