/* A table's cell from a field of a message. */
#ifndef TOOLS_SHARED_COLUMNS_H
#define TOOLS_SHARED_COLUMNS_H

#include "base/arena.h"

enum style {
    PLAIN,
    TIME,
    AMOUNT,   /* Negative if there is none. */
    STATE,    /* An enum, which reads "live" if it is absent. */
    FRACTION, /* As a percentage. */
};

enum { COLUMN_DEPTH = 4 };

struct column {
    const char *title; /* NULL after the last. */
    enum style style;
    const char *path[COLUMN_DEPTH]; /* Names of fields, from the outside in. A list gives its first item. */
};

bytes column_cell(const struct column *column, const ProtobufCMessage *message, struct arena *arena);

/* Where the value at such a path lies, and in which field. NULL if it is absent or the path is empty. */
const void *column_find(const ProtobufCMessage *message, const char *const *path,
                        const ProtobufCFieldDescriptor **field);
bytes column_format(const ProtobufCFieldDescriptor *field, const void *value, enum style style, struct arena *arena);

#endif
