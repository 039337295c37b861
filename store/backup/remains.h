/* What a store that is about to be replaced can still tell of the numbers that it has handed out. */
#ifndef STORE_BACKUP_REMAINS_H
#define STORE_BACKUP_REMAINS_H

#include "store/counters.h"

/* Zero where it cannot be read. */
struct remains {
    uint64_t generation;
    bool by_client; /* One made that claim. */
    struct counters counters;
    bool whole; /* The store opened, so these are the latest. */
};

/* `lock` is the directory's. Damage is no failure. It forks, so call it without threads. */
enum bobbin_code remains_read(const char *directory, int lock, struct remains *out, struct bobbin_error *error);

#endif
