#include "scheduler/resource.h"

#include "records/order.h"

#include <math.h>

/* Where only memory counts, inlining saves copying whole amounts for the sake of one number. Shares stay apart. */
#define INLINED __attribute__((always_inline)) inline
#define APART __attribute__((noinline))

INLINED struct resource resource_least(struct resource a, struct resource b)
{
    for (int i = 0; i < RESOURCE_TYPES_MAX; i++)
        a.of[i] = b.of[i] < a.of[i] ? b.of[i] : a.of[i];
    return a;
}

INLINED struct resource resource_most(struct resource a, struct resource b)
{
    for (int i = 0; i < RESOURCE_TYPES_MAX; i++)
        a.of[i] = b.of[i] > a.of[i] ? b.of[i] : a.of[i];
    return a;
}

INLINED int64_t truncated(double value)
{
    if (fabs(value) < 0x1p63)
        return (int64_t)value;
    return isnan(value) ? 0 : value < 0 ? INT64_MIN : INT64_MAX;
}

struct resource resource_scale(struct resource a, double factor)
{
    for (int i = 0; i < RESOURCE_TYPES_MAX; i++)
        a.of[i] = truncated((double)a.of[i] * factor);
    return a;
}

bool resource_within(struct resource a, struct resource b)
{
    return resource_equal(resource_least(a, b), a);
}

INLINED bool resource_equal(struct resource a, struct resource b)
{
    int64_t differences = 0;
    for (int i = 0; i < RESOURCE_TYPES_MAX; i++)
        differences |= a.of[i] ^ b.of[i];
    return differences == 0;
}

INLINED bool resource_is_none(struct resource a)
{
    return resource_equal(a, RESOURCE_NONE);
}

/* Completes a result of which only the counted types are set. */
INLINED static struct resource completed(const struct calculator *calculator, struct resource a)
{
    if (!calculator->dominant)
        a.of[RESOURCE_VCORES] = a.of[RESOURCE_MEMORY] > 0;
    return a;
}

/* Writes the shares, largest first, and returns how many: the types that `total` lacks have none. */
static int sort_shares(int types, const struct resource *total, const struct resource *a, double *shares)
{
    int count = 0;
    for (int i = 0; i < types; i++) {
        if (total->of[i] == 0)
            continue;
        double share = (double)a->of[i] / (double)total->of[i];
        int place = count++;
        for (; place > 0 && shares[place - 1] < share; place--)
            shares[place] = shares[place - 1];
        shares[place] = share;
    }
    return count;
}

APART static int compare_shares(int types, struct resource total, struct resource a, struct resource b)
{
    double of_a[RESOURCE_TYPES_MAX], of_b[RESOURCE_TYPES_MAX];
    int count = sort_shares(types, &total, &a, of_a);
    if (count == 0)
        return resource_within(b, a) - resource_within(a, b);
    sort_shares(types, &total, &b, of_b);
    for (int i = 0; i < count; i++)
        if (of_a[i] != of_b[i])
            return ORDER(of_a[i], of_b[i]);
    return 0;
}

INLINED int calculator_compare(const struct calculator *calculator, struct resource total, struct resource a,
                               struct resource b)
{
    if (!calculator->dominant)
        return ORDER(a.of[RESOURCE_MEMORY], b.of[RESOURCE_MEMORY]);
    return compare_shares(calculator->types, total, a, b);
}

INLINED struct resource calculator_lesser(const struct calculator *calculator, struct resource total, struct resource a,
                                          struct resource b)
{
    return calculator_compare(calculator, total, a, b) <= 0 ? a : b;
}

INLINED struct resource calculator_greater(const struct calculator *calculator, struct resource total,
                                           struct resource a, struct resource b)
{
    return calculator_compare(calculator, total, a, b) >= 0 ? a : b;
}

INLINED bool calculator_fits(const struct calculator *calculator, struct resource size, struct resource room)
{
    for (int i = 0; i < types_counted(calculator); i++)
        if (size.of[i] > room.of[i])
            return false;
    return true;
}

INLINED bool calculator_has_room(const struct calculator *calculator, struct resource size, struct resource room)
{
    for (int i = 0; i < types_counted(calculator); i++)
        if (size.of[i] != 0 && size.of[i] > room.of[i])
            return false;
    return true;
}

INLINED bool calculator_any_positive(const struct calculator *calculator, struct resource a)
{
    return !calculator_fits(calculator, a, RESOURCE_NONE);
}

INLINED float calculator_ratio(const struct calculator *calculator, struct resource a, struct resource b)
{
    float ratio = 0;
    for (int i = 0; i < types_counted(calculator); i++) {
        float part = a.of[i] == 0 ? 0 : (float)a.of[i] / (float)b.of[i];
        ratio = part > ratio ? part : ratio;
    }
    return ratio;
}

APART static double largest_share(int types, struct resource total, struct resource a)
{
    double shares[RESOURCE_TYPES_MAX];
    return sort_shares(types, &total, &a, shares) > 0 && shares[0] > 0 ? shares[0] : 0;
}

INLINED float calculator_divide(const struct calculator *calculator, struct resource total, struct resource a,
                                struct resource b)
{
    if (!calculator->dominant)
        return calculator_ratio(calculator, a, b);
    return (float)(largest_share(calculator->types, total, a) / largest_share(calculator->types, total, b));
}

static int64_t step_down(int64_t value, int64_t step)
{
    return step <= 1 ? value : value / step * step;
}

static int64_t step_up(int64_t value, int64_t step)
{
    return step_down(step <= 1 || value > INT64_MAX - step ? value : value + step - 1, step);
}

INLINED struct resource calculator_round_up(const struct calculator *calculator, struct resource a)
{
    struct resource result = RESOURCE_NONE;
    for (int i = 0; i < types_counted(calculator); i++)
        result.of[i] = step_up(a.of[i], calculator->step.of[i]);
    return completed(calculator, result);
}

INLINED struct resource calculator_round_down(const struct calculator *calculator, struct resource a)
{
    struct resource result = RESOURCE_NONE;
    for (int i = 0; i < types_counted(calculator); i++)
        result.of[i] = step_down(a.of[i], calculator->step.of[i]);
    return completed(calculator, result);
}

struct resource calculator_normalize(const struct calculator *calculator, struct resource asked,
                                     struct resource maximum)
{
    struct resource rounded = calculator_round_up(calculator, resource_most(asked, calculator->step));
    return completed(calculator, resource_least(rounded, maximum));
}

INLINED struct resource calculator_scale_up(const struct calculator *calculator, struct resource a, double factor)
{
    for (int i = 0; i < types_counted(calculator); i++) {
        double product = (double)a.of[i] * factor;
        a.of[i] = truncated(calculator->dominant ? ceilf((float)product) : product + 0.5);
    }
    return calculator_round_up(calculator, a);
}

INLINED struct resource calculator_scale_down(const struct calculator *calculator, struct resource a, double factor)
{
    for (int i = 0; i < types_counted(calculator); i++)
        a.of[i] = truncated((double)a.of[i] * factor);
    return calculator_round_down(calculator, a);
}

struct resource calculator_split(const struct calculator *calculator, struct resource a, float parts)
{
    struct resource result = RESOURCE_NONE;
    for (int i = 0; i < types_counted(calculator) && parts != 0; i++)
        result.of[i] = truncated(ceilf((float)a.of[i] / parts));
    return completed(calculator, result);
}

struct resource calculator_split_whole(const struct calculator *calculator, struct resource a, int64_t parts)
{
    struct resource result = RESOURCE_NONE;
    for (int i = 0; i < types_counted(calculator) && parts != 0; i++)
        result.of[i] = step_up(a.of[i], parts) / parts;
    return completed(calculator, result);
}
