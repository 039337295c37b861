/* Counts of amounts by their order of size. A zeroed one is empty. */
#ifndef BASE_HISTOGRAM_H
#define BASE_HISTOGRAM_H

#include <stdint.h>

enum { HISTOGRAM_BUCKETS = 26 };

struct histogram {
    uint64_t counts[HISTOGRAM_BUCKETS]; /* Bucket N takes amounts up to 2^N, and the last one all the rest. */
    uint64_t sum;
};

static inline void histogram_add(struct histogram *histogram, uint64_t amount)
{
    int bucket = amount <= 1 ? 0 : 64 - __builtin_clzll(amount - 1);
    histogram->counts[bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1]++;
    histogram->sum += amount;
}

#endif
