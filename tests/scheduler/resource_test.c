#include "scheduler/resource.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(resource, .timeout = 60);

#define OF(...) ((struct resource){{__VA_ARGS__}})
#define EXPECT_AMOUNT(found, ...)                                                                                      \
    cr_expect(resource_equal(found, OF(__VA_ARGS__)), "memory is %lld", (long long)(found).of[0])

static const struct calculator by_memory = {2, false, {{1024, 1}}}, dominant = {3, true, {{1024, 1, 0}}};

Test(resource, scaling_truncates_what_single_precision_leaves_short)
{
    EXPECT_AMOUNT(resource_scale(OF(100, 10), 0.7F), 69, 6);
    EXPECT_AMOUNT(resource_scale(OF(16384), 0.085F), 1392);
    EXPECT_AMOUNT(resource_scale(OF(1, -1, 0), INFINITY), INT64_MAX, INT64_MIN, 0);
}

Test(resource, a_request_is_rounded_up_and_only_the_dominant_calculator_keeps_its_other_types)
{
    EXPECT_AMOUNT(calculator_normalize(&by_memory, OF(1500, 3), OF(8192, 4)), 2048, 1);
    EXPECT_AMOUNT(calculator_normalize(&dominant, OF(1500, 3, 5), OF(8192, 4, 9)), 2048, 3, 5);
    EXPECT_AMOUNT(calculator_normalize(&dominant, OF(0, 0, 0), OF(8192, 4, 9)), 1024, 1, 0);
    EXPECT_AMOUNT(calculator_normalize(&dominant, OF(2100, 1), OF(2500, 4)), 2500, 1);
}

Test(resource, scaling_up_goes_to_the_nearest_by_memory_and_upwards_by_dominance)
{
    struct calculator nearest = {2, false, {{1, 1}}}, upwards = {2, true, {{1, 1}}};
    EXPECT_AMOUNT(calculator_scale_up(&nearest, OF(7, 7), 0.2), 1, 1);
    EXPECT_AMOUNT(calculator_scale_up(&nearest, OF(2, 2), 0.2), 0, 0);
    EXPECT_AMOUNT(calculator_scale_up(&upwards, OF(7, 10), 0.2F), 2, 2);
}

Test(resource, dominance_compares_the_largest_shares_and_leaves_out_types_that_the_cluster_lacks)
{
    cr_expect_eq(calculator_compare(&dominant, OF(100, 10), OF(50, 1), OF(10, 6)), -1);
    cr_expect_eq(calculator_compare(&by_memory, OF(100, 10), OF(50, 1), OF(10, 6)), 1);
    cr_expect_eq(calculator_compare(&dominant, OF(100, 10), OF(50, 2), OF(10, 5)), 1);
    cr_expect_eq(calculator_compare(&dominant, OF(100, 10), OF(50, 1, 9), OF(10, 5, 0)), 0);
    cr_expect_eq(calculator_compare(&dominant, OF(0), OF(2, 1), OF(1, 1)), 1);
    cr_expect_eq(calculator_compare(&dominant, OF(0), OF(2, 1), OF(1, 2)), 0);
}

Test(resource, dividing_by_nothing_is_defined)
{
    cr_expect_eq(calculator_ratio(&dominant, OF(0), OF(0)), 0);
    cr_expect_eq(calculator_ratio(&by_memory, OF(1), OF(0)), INFINITY);
    EXPECT_AMOUNT(calculator_split(&dominant, OF(5, 5), 0), 0);
    EXPECT_AMOUNT(calculator_split_whole(&dominant, OF(101, 100), 100), 2, 1);
}

Test(resource, taking_away_undoes_adding_past_the_largest_number)
{
    struct resource huge = resource_add_times(OF(7), OF(RESOURCE_MAX), INT32_MAX);
    EXPECT_AMOUNT(resource_add_times(huge, OF(RESOURCE_MAX), -INT32_MAX), 7);
}
