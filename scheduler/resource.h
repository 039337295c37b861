/* Amounts of resources, and Hadoop's two ways to compare and round them. Placements depend on each rounding and on
 * which steps are taken in single precision, so none of it may be tidied. */
#ifndef SCHEDULER_RESOURCE_H
#define SCHEDULER_RESOURCE_H

#include <stdbool.h>
#include <stdint.h>

enum { RESOURCE_MEMORY, RESOURCE_VCORES, RESOURCE_TYPES_MAX = 8 };
/* The most of one type in a node, a request or a setting. Totals over a million nodes then fit. */
#define RESOURCE_MAX (INT64_C(1) << 42)

/* Memory in MiB, vcores, then the custom types. Parts may be negative; types that are not configured stay zero. */
struct resource {
    int64_t of[RESOURCE_TYPES_MAX];
};

#define RESOURCE_NONE ((struct resource){{0}})

/* a + b * times. It wraps as Java's does, so taking away undoes adding however much was asked for. */
static inline struct resource resource_add_times(struct resource a, struct resource b, int64_t times)
{
    for (int i = 0; i < RESOURCE_TYPES_MAX; i++)
        a.of[i] = (int64_t)((uint64_t)a.of[i] + (uint64_t)b.of[i] * (uint64_t)times);
    return a;
}

static inline struct resource resource_add(struct resource a, struct resource b)
{
    return resource_add_times(a, b, 1);
}

static inline struct resource resource_subtract(struct resource a, struct resource b)
{
    return resource_add_times(a, b, -1);
}

/* These treat each type by itself, whatever the calculator. */
struct resource resource_least(struct resource a, struct resource b);
struct resource resource_most(struct resource a, struct resource b);
struct resource resource_scale(struct resource a, double factor); /* Truncates. */
bool resource_within(struct resource a, struct resource b);
bool resource_equal(struct resource a, struct resource b);
bool resource_is_none(struct resource a);

/* Java's cast: it saturates, and NaN gives 0. */
int64_t truncated(double value);

struct calculator {
    int types;            /* How many are configured. */
    bool dominant;        /* Otherwise only memory counts, and every result has 1 vcore if it has any memory. */
    struct resource step; /* The minimum allocation. */
};

static inline int types_counted(const struct calculator *calculator)
{
    return calculator->dominant ? calculator->types : 1;
}

/* By the shares of `total` that they take. Lesser and greater give one whole operand, the first on a tie. */
int calculator_compare(const struct calculator *calculator, struct resource total, struct resource a,
                       struct resource b);
struct resource calculator_lesser(const struct calculator *calculator, struct resource total, struct resource a,
                                  struct resource b);
struct resource calculator_greater(const struct calculator *calculator, struct resource total, struct resource a,
                                   struct resource b);

bool calculator_fits(const struct calculator *calculator, struct resource size, struct resource room);
/* As fits, but passes over the types that `size` lacks, of which the room may be negative. */
bool calculator_has_room(const struct calculator *calculator, struct resource size, struct resource room);
bool calculator_any_positive(const struct calculator *calculator, struct resource a);

float calculator_ratio(const struct calculator *calculator, struct resource a, struct resource b);
/* The largest share of `total` in a, over that in b. It can be infinite or NaN. */
float calculator_divide(const struct calculator *calculator, struct resource total, struct resource a,
                        struct resource b);

/* The size that a request for `asked` gets. */
struct resource calculator_normalize(const struct calculator *calculator, struct resource asked,
                                     struct resource maximum);
/* To a multiple of the step. */
struct resource calculator_round_up(const struct calculator *calculator, struct resource a);
struct resource calculator_round_down(const struct calculator *calculator, struct resource a);
struct resource calculator_scale_up(const struct calculator *calculator, struct resource a, double factor);
struct resource calculator_scale_down(const struct calculator *calculator, struct resource a, double factor);
/* Quotients rounded up; dividing by zero gives none. */
struct resource calculator_split(const struct calculator *calculator, struct resource a, float parts);
struct resource calculator_split_whole(const struct calculator *calculator, struct resource a, int64_t parts);

#endif
