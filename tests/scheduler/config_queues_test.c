#include "tests/scheduler/config_checks.h"

CONFIG_SUITE(config_queues);

#define NESTED TWO_QUEUES "root.a.queues=x,y\nroot.a.x.capacity=33.3\nroot.a.y.capacity=66.7\n"
#define ABSOLUTE "root.queues=a\nroot.a.capacity=[memory=4Gi,vcores=4]\nroot.a.queues=x\n"
#define LABEL ".accessible-node-labels"

static const struct share_config *share_of(const struct config *config, const char *queue, const char *label)
{
    int partition = config_find_partition(config, bytes_of_text(label));
    cr_assert_geq(partition, 0);
    return &queue_in(config, queue)->shares[partition];
}

Test(config_queues, queues_come_depth_first_and_know_where_they_are_listed)
{
    const struct config *config = accepted(NESTED);
    static const char *const paths[] = {"root", "root.a", "root.a.x", "root.a.y", "root.b"};
    cr_assert_eq(config->queue_count, COUNT_OF(paths));
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        cr_expect(queue_in(config, paths[i]) == config->queues[i] && config->queues[i]->index == i);
    cr_expect(queue_in(config, "x")->parent == queue_in(config, "a") && queue_in(config, "a")->child_count == 2);
    cr_expect_str_eq(queue_in(config, "a")->origin,
                     "conf/capacity-scheduler.xml:4: yarn.scheduler.capacity.root.a.queues");
    cr_expect_str_eq(queue_in(config, "b")->origin,
                     "conf/capacity-scheduler.xml:1: yarn.scheduler.capacity.root.queues");
    cr_expect_eq(share_of(config, "x", "")->capacity, 33.3f / 100);
}

Test(config_queues, a_last_name_finds_a_queue_only_if_it_is_unique)
{
    const struct config *config = accepted(TWO_QUEUES "root.a.queues=b,root\nroot.a.b.capacity=100");
    const struct queue_config *queue;
    ASSERT_FAILS(config_find_queue(config, bytes_of_text("b"), &queue, &last_error), BOBBIN_NOT_FOUND, "ambiguous");
    ASSERT_FAILS(config_find_queue(config, bytes_of_text("a.b"), &queue, &last_error), BOBBIN_NOT_FOUND, "unknown");
    ASSERT_FAILS(config_find_queue(config, (bytes){0}, &queue, &last_error), BOBBIN_NOT_FOUND, "unknown");
    cr_expect_null(queue_in(config, "root")->parent);
}

Test(config_queues, weights_become_fractions_and_may_alternate_with_percentages)
{
    const struct config *config = accepted("root.queues=a,b,c\nroot.a.capacity=1w\nroot.b.capacity=2.0w\n"
                                           "root.a.queues=x\nroot.a.x.capacity=100\nroot.a.maximum-capacity=-1\n");
    cr_expect_eq(share_of(config, "a", "")->capacity, 1.0f / 3.0f);
    cr_expect_eq(share_of(config, "b", "")->capacity, 2.0f / 3.0f);
    cr_expect_eq(share_of(config, "c", "")->capacity, 0);
    cr_expect(share_of(config, "x", "")->capacity == 1 && share_of(config, "a", "")->maximum_capacity == 1);
}

Test(config_queues, absolute_queues_have_amounts_and_inherit_a_maximum)
{
    const struct config *config = accepted(ABSOLUTE "root.a.maximum-capacity=[memory=8G, vcores=8]\n"
                                                    "root.a.x.capacity=[memory=1024,vcores=1]\n");
    cr_expect(queue_in(config, "x")->absolute && !queue_in(config, "root")->absolute);
    cr_expect(resource_equal(share_of(config, "a", "")->minimum, (struct resource){{4096, 4}}));
    cr_expect(resource_equal(share_of(config, "x", "")->maximum, (struct resource){{7629, 8}}));
}

Test(config_queues, capacities_must_fit_together)
{
    accepted("root.queues=a,b\nroot.a.capacity=50.04\nroot.b.capacity=50");
    accepted(TWO_QUEUES "root.a.queues=x\nroot.a.allow-zero-capacity-sum=true");
    EXPECT_REFUSALS(
        NULL,
        {"root.queues=a,b\nroot.a.capacity=50.06\nroot.b.capacity=50",
         ":1: yarn.scheduler.capacity.root.queues: these queues' capacities add up to 100.06, not 100"},
        {TWO_QUEUES "root.a.queues=x", "add up to 0"},
        {"root.queues=a,b\nroot.b.capacity=100\nroot.a.queues=x\nroot.a.x.capacity=100", "their parent has none"},
        {"root.default.capacity=101", "from 0 to 100"}, {"root.default.capacity=10001w", "not a weight"},
        {TWO_QUEUES "root.b.capacity=3w", "mix"}, {TWO_QUEUES "root.b.capacity=[memory=1]", "mix"},
        {ABSOLUTE "root.a.x.capacity=100", "all be absolute"},
        {TWO_QUEUES "root.a.queues=x\nroot.a.x.capacity=[memory=1]", "all be absolute"},
        {ABSOLUTE "root.a.x.capacity=[memory=4097]", "more than their parent's"},
        {ABSOLUTE "root.a.maximum-capacity=[memory=1Gi]", "root.a.capacity: it is above the queue's maximum"},
        {ABSOLUTE "root.a.maximum-capacity=[memory=4Gi]\nroot.a.x.maximum-capacity=[memory=5Gi]", "parent's maximum"},
        {ABSOLUTE "root.a" LABEL ".gpu.capacity=100", "of label gpu in root.a must be absolute"},
        {"root.default.capacity=[memory=1,vcore=1]", "\"vcore\" is not"},
        {"root.default.capacity=[memory=4GB]", "needs a whole amount"},
        {"root.default.capacity=[memory=9223372036854775807Pi]", "needs a whole amount"});
}

Test(config_queues, labels_have_their_own_shares)
{
    const struct config *config =
        accepted(NESTED "root.a" LABEL "=gpu,ssd\nroot.b" LABEL "= \n"
                        "root.a" LABEL ".gpu.capacity=100\nroot.a.x" LABEL ".gpu.capacity=100\n"
                        "root.a.x" LABEL ".gpu.maximum-capacity=50\nroot.a.y" LABEL "=ssd\n"
                        "root.a.x.maximum-am-resource-percent=0.3\n"
                        "root.a.default-node-label-expression=gpu\n");
    const struct share_config *gpu = share_of(config, "x", "gpu"), *ssd = share_of(config, "x", "ssd");
    cr_expect(gpu->accessible && gpu->configured && gpu->maximum_capacity == 0.5f && gpu->am_fraction == 0.3f);
    cr_expect(ssd->accessible && !ssd->configured && ssd->maximum_capacity == 0 && ssd->am_fraction == 0);
    cr_expect(share_of(config, "root", "gpu")->capacity == 1 && !share_of(config, "root", "ssd")->configured);
    cr_expect(share_of(config, "b", "")->accessible && !share_of(config, "b", "gpu")->accessible);
    cr_expect_eq(queue_in(config, "x")->default_partition, config_find_partition(config, bytes_of_text("gpu")));
    cr_expect_eq(queue_in(config, "y")->default_partition, PARTITION_DEFAULT);
    EXPECT_REFUSALS(NULL, {NESTED "root.a" LABEL "=gpu\nroot.a.x" LABEL "=ssd", "no access to ssd"},
                    {NESTED "root.a" LABEL "=gpu\nroot.a.x" LABEL "=*", "no access to *"},
                    {NESTED "root.b" LABEL "=gpu\nroot.b.default-node-label-expression=ssd", "its default label, ssd"},
                    {NESTED "root.b" LABEL ".gpu.capacity=60", "of label gpu add up to 60"});
}

Test(config_queues, some_settings_come_from_the_parent_and_some_from_the_scheduler)
{
    const struct config *config =
        accepted(NESTED "root.a.state=stopped\nroot.a.maximum-allocation-mb=2048\nroot.a.y.maximum-allocation-mb=4096\n"
                        "root.ordering-policy=priority-utilization\nuser-limit-factor=-1\nroot.a.user-limit-factor=3\n"
                        "root.a.max-parallel-apps=2\nroot.b.ordering-policy=fair\n"
                        "root.b.ordering-policy.fair.enable-size-based-weight=true\n");
    const struct queue_config *x = queue_in(config, "x"), *b = queue_in(config, "b");
    cr_expect(x->stopped && !b->stopped && x->parent->children_by_priority);
    cr_expect(resource_equal(x->maximum_allocation, (struct resource){{2048, 4}}));
    cr_expect_eq(queue_in(config, "y")->maximum_allocation.of[RESOURCE_MEMORY], 4096);
    cr_expect(x->user_limit_factor == -1 && x->max_parallel_apps == INT32_MAX && x->max_apps < 0);
    cr_expect(x->order == APP_ORDER_FIFO && b->order == APP_ORDER_FAIR_BY_SIZE);
}

Test(config_queues, lifetimes_are_inherited_and_the_default_stays_within_the_maximum)
{
    const struct config *config = accepted(NESTED "root.maximum-application-lifetime=100\n"
                                                  "root.a.default-application-lifetime=50\n"
                                                  "root.a.y.maximum-application-lifetime=20\n");
    cr_expect(queue_in(config, "x")->max_lifetime_s == 100 && queue_in(config, "x")->default_lifetime_s == 50);
    cr_expect(queue_in(config, "y")->default_lifetime_s == 20 && queue_in(config, "b")->default_lifetime_s == 100);
}

Test(config_queues, users_have_weights_by_queue_and_a_number_of_parallel_apps)
{
    const struct config *config = accepted(NESTED "root.a.user-settings.j.doe.weight=3\nminimum-user-limit-percent=25\n"
                                                  "root.a.y.minimum-user-limit-percent=100\n"
                                                  "root.a.y.user-settings.j.doe.weight=0.5\n"
                                                  "user.max-parallel-apps=9\nuser.j.doe.max-parallel-apps=2\n");
    bytes user = bytes_of_text("j.doe");
    cr_expect_eq(config_user_weight(config, queue_in(config, "x"), user), 3);
    cr_expect_eq(config_user_weight(config, queue_in(config, "y"), user), 0.5f);
    cr_expect_eq(config_user_weight(config, queue_in(config, "b"), user), 1);
    cr_expect_eq(config_user_max_parallel_apps(config, user), 2);
    cr_expect_eq(config_user_max_parallel_apps(config, bytes_of_text("other")), 9);
    cr_expect_eq(config->unimplemented_count, 0);
}

Test(config_queues, a_queues_settings_are_checked)
{
    EXPECT_REFUSALS(
        NULL, {"root.queues=a,a", "listed twice"}, {"root.queues=a.b", "has a dot"},
        {"root.queues= , ", "root needs a queue"}, {NESTED "root.a.state=DRAINING", "neither RUNNING"},
        {NESTED "root.a.state=STOPPED\nroot.a.x.state=RUNNING", "while its parent is STOPPED"},
        {NESTED "root.a.ordering-policy=fair", "a parent's policy"},
        {NESTED "root.b.ordering-policy=utilization", "a leaf's policy"},
        {NESTED "root.a.reservable=true", "only a leaf"}, {NESTED "root.b.maximum-allocation-vcores=5", "to 4"},
        {NESTED "root.b.maximum-allocation=memory-mb=9G", "above the cluster's"},
        {NESTED "root.maximum-application-lifetime=5\nroot.b.default-application-lifetime=6", "lifetime, 5"},
        {NESTED "root.user-settings.u.weight=1.5", "a weight in root.a.x may be at most 1,"});
}

static char *chain(int depth)
{
    char *text = "", *path = "root";
    for (int i = 1; i < depth; i++) {
        text = arena_printf(&scratch_arena, "%s%s.queues=q\n%s.q.capacity=100\n", text, path, path);
        path = arena_printf(&scratch_arena, "%s.q", path);
    }
    return text;
}

static char *flat(int queues, int labels)
{
    return arena_printf(&scratch_arena, "root.q0.capacity=100\nroot.queues=%s\nbobbin.node-labels=%s",
                        text_repeated("q%d,", queues), text_repeated("l%d,", labels));
}

Test(config_queues, the_tree_has_limits)
{
    cr_expect_eq(accepted(chain(CONFIG_QUEUE_DEPTH_MAX))->queue_count, CONFIG_QUEUE_DEPTH_MAX);
    cr_expect_eq(accepted(flat(10000, 3))->queue_count, 10001);
    cr_expect_eq(accepted(flat(1, 63))->partition_count, CONFIG_PARTITIONS_MAX);
    EXPECT_REFUSALS(NULL, {chain(CONFIG_QUEUE_DEPTH_MAX + 1), "at most 32 deep"},
                    {flat(100000, 0), "at most 100000 queues"}, {flat(1, 64), "at most 63 labels"},
                    {flat(16000, 63), "queues times partitions"},
                    {arena_printf(&scratch_arena, "root.queues=%s", text_repeated("q", 996)), "at most 1000 bytes"});
}
