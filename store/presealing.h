/* Compressing is half the work of a large frame. So a second thread seals its records from the last one back, while
 * the writer applies them from the first one on, until they meet. */
#ifndef STORE_PRESEALING_H
#define STORE_PRESEALING_H

#include "store/format.pb-c.h"
#include "store/seal.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    PRESEALING_LEAST_BYTES = 128 << 10, /* Less is not worth a thread. */
    PRESEALING_MOST_BYTES = 4 << 20,    /* Records beyond that are left to the writer, to bound the memory. */
};

/* A zeroed one has nothing to give. */
struct presealing {
    struct presealed {
        const Store__Change *put;
        bytes sealed; /* Only room, until the second thread gives it a length. */
    } * records;
    size_t count;
    size_t passed;         /* By the writer. */
    atomic_long unclaimed; /* Between the two threads. */
    bool is_running;
    pthread_t thread;
    struct arena arena;
};

/* The frame must last until presealing_end. */
void presealing_begin(struct presealing *presealing, const Store__Frame *frame);
/* Empty if the caller must seal it. Ask in the frame's order, leaving out any. */
bytes presealing_take(struct presealing *presealing, const Store__Change *put);
void presealing_end(struct presealing *presealing);

#endif
