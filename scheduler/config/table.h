/* A map from bytes to pointers that lives in an arena. NULL is an empty one. */
#ifndef SCHEDULER_CONFIG_TABLE_H
#define SCHEDULER_CONFIG_TABLE_H

#include "base/arena.h"

struct table;

/* Borrows `key`, which is not empty, and replaces any value that it had. */
void table_put(struct table **table, struct arena *arena, bytes key, const void *value);
void *table_get(const struct table *table, bytes key); /* NULL if there is none. */

#endif
