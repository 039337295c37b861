/* libbobbin's calls about reservations, against a real server. */
#include "tests/rpc/fixture.h"

#include <time.h>

enum { HOUR = 3600000 };

static const struct bobbin_amount one_gpu = {"yarn.io/gpu", 1, ""}, four_gpus = {"yarn.io/gpu", 4, ""};
static const struct bobbin_stage stages[] = {
    {.size = {1024, 1, &one_gpu, 1}, .containers = 4, .gang = 2, .duration_ms = HOUR},
    {.size = {2048, 1, NULL, 0}, .duration_ms = HOUR},
};

static char id[BOBBIN_ID_MAX];
static struct bobbin_definition definition;
static struct bobbin_refusal refusal;

static void set_up(void)
{
    server_set_up_with("root.queues=a\nroot.a.capacity=100\nroot.a.reservable=true\nyarn.resource-types=yarn.io/gpu\n"
                       "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator\n"
                       "yarn.resourcemanager.reservation-system.enable=true\n");
    struct bobbin_node *node;
    ASSERT_OK(bobbin_node_open(owner, "n1:8041", &node, &last_error));
    ASSERT_OK(bobbin_node_register(node, &(struct bobbin_node_info){.total = {8192, 8, &four_gpus, 1}},
                                   &(struct bobbin_to_node){0}, &last_error));
    bobbin_node_close(node);
    int64_t now_ms = time(NULL) * 1000;
    definition =
        (struct bobbin_definition){now_ms, now_ms + INT64_C(2) * HOUR, 0, stages, 2, BOBBIN_STAGES_IN_ORDER, "etl", 5};
}

TestSuite(library_reservations, .init = set_up, .fini = server_tear_down, .timeout = 60);

static enum bobbin_code reserve(void)
{
    ASSERT_OK(bobbin_new_reservation(owner, id, &last_error));
    return bobbin_reserve(owner, id, "ann", "a", &definition, &refusal, &last_error);
}

static enum bobbin_code check_reservation(void *count, const struct bobbin_reservation *listed,
                                          struct bobbin_error *error)
{
    const struct bobbin_definition *asked = &listed->definition;
    (void)error;
    cr_expect_str_eq(listed->id, id);
    cr_expect_str_eq(listed->user, "ann");
    cr_expect_str_eq(listed->queue, "root.a");
    cr_expect_str_eq(asked->name, "etl");
    cr_expect(asked->arrival == definition.arrival && asked->deadline == definition.deadline);
    cr_expect(asked->period_ms == definition.period_ms && asked->priority == 5 && listed->contains_gangs);
    cr_assert(asked->interpreter == BOBBIN_STAGES_IN_ORDER && asked->stage_count == 2 && listed->interval_count >= 2);
    cr_expect(asked->stages[0].gang == 2 && asked->stages[1].gang == 1 && asked->stages[1].containers == 1);
    cr_expect_eq(listed->intervals[0].start, definition.arrival);
    cr_expect_eq(listed->intervals[0].amount.custom[0].value, 4);
    ++*(int *)count;
    return BOBBIN_OK;
}

static int count_listed(const struct bobbin_reservation_filter *filter)
{
    int count = 0;
    ASSERT_OK(bobbin_list_reservations(owner, filter, check_reservation, &count, &last_error));
    return count;
}

Test(library_reservations, a_reservation_is_listed_as_it_was_made_until_it_is_deleted)
{
    ASSERT_OK(reserve());
    cr_expect_eq(count_listed(NULL), 1);
    definition.arrival += HOUR;
    definition.deadline += HOUR;
    ASSERT_OK(bobbin_update_reservation(owner, id, &definition, NULL, &last_error));
    cr_expect_eq(count_listed(&(struct bobbin_reservation_filter){.id = id}), 1);
    cr_expect_eq(count_listed(&(struct bobbin_reservation_filter){.until = definition.arrival - 1}), 0);
    ASSERT_OK(bobbin_delete_reservation(owner, id, &last_error));
    ASSERT_FAILS(bobbin_update_reservation(owner, id, &definition, &refusal, &last_error), BOBBIN_NOT_FOUND, id);
    cr_expect(refusal.limit == BOBBIN_NO_LIMIT && !refusal.has_offer);
}

Test(library_reservations, a_refusal_offers_a_window_that_is_then_admitted)
{
    ASSERT_OK(reserve());
    ASSERT_FAILS(reserve(), BOBBIN_FULL, "earliest window");
    cr_assert(refusal.limit == BOBBIN_CAPACITY_LIMIT && refusal.time == definition.arrival && refusal.has_offer);
    definition.arrival = refusal.arrival;
    definition.deadline = refusal.deadline;
    ASSERT_OK(reserve());
}

Test(library_reservations, an_app_is_admitted_only_to_a_reservation_that_is_there)
{
    char app[BOBBIN_ID_MAX];
    struct bobbin_submission submission = {.id = app, .user = "ann", .unmanaged = true};
    ASSERT_OK(reserve());
    ASSERT_OK(bobbin_new_app(owner, app, &last_error));
    ASSERT_OK(bobbin_submit_reserved(owner, &submission, id, &last_error));
    ASSERT_OK(bobbin_new_app(owner, app, &last_error));
    ASSERT_FAILS(bobbin_submit_reserved(owner, &submission, "reservation_1_0001", &last_error), BOBBIN_NOT_FOUND,
                 "reservation_1_0001");
}
