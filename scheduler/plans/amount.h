/* An amount of resources. Neither part is ever negative, and sums stop at the largest number. */
#ifndef SCHEDULER_AMOUNT_H
#define SCHEDULER_AMOUNT_H

#include <stdint.h>

struct amount {
    int64_t memory_mb, vcores;
};

static inline struct amount amount_clamped(__int128 memory_mb, __int128 vcores)
{
    return (struct amount){memory_mb < 0           ? 0
                           : memory_mb > INT64_MAX ? INT64_MAX
                                                   : (int64_t)memory_mb,
                           vcores < 0           ? 0
                           : vcores > INT64_MAX ? INT64_MAX
                                                : (int64_t)vcores};
}

static inline struct amount amount_sum(struct amount a, struct amount b)
{
    return amount_clamped((__int128)a.memory_mb + b.memory_mb, (__int128)a.vcores + b.vcores);
}

/* The larger of each part. */
static inline struct amount amount_max(struct amount a, struct amount b)
{
    return (struct amount){a.memory_mb > b.memory_mb ? a.memory_mb : b.memory_mb,
                           a.vcores > b.vcores ? a.vcores : b.vcores};
}

#endif
