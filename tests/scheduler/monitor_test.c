/* Preemption in a live cluster: one node of 8 GiB, which app 1 fills from queue a. */
#include "records/message.h"
#include "tests/scheduler/planned.h"

#define KEY MANAGER "monitor.capacity.preemption."
#define OFF TWO_QUEUES "root.a.user-limit-factor=2\nyarn.cluster.max-application-priority=9\n"
#define ON                                                                                                             \
    OFF MANAGER "scheduler.monitor.enable=true\n" KEY "natural_termination_factor=1\n" KEY                             \
                "total_preemption_per_round=1\n"
#define TASK(number) CONTAINER(1, 1, number)
#define BORROWER ATTEMPT(1, 1)
#define CLAIMANT ATTEMPT(2, 1)

enum { ROUND_MS = 3000, ROUNDS_TO_KILL = 5 };

TestSuite(monitor, .timeout = 60, .fini = close_stage);

static void pass_rounds(int count)
{
    while (count-- > 0)
        stage_wait(ROUND_MS);
}

static void fill_node(const char *conf)
{
    stage_start(conf);
    add_node("n1", "");
    submit(APP(1), "'queue':'a'");
    beat("n1", "");
    add_master(BORROWER);
    allocate(BORROWER, "'asks':[" ASK(1024, 7) "]");
    beat("n1", RUNNING(TASK(1)));
    allocate(BORROWER, "");
    beat("n1", RUNNING(TASK(7)) "," RUNNING(TASK(8)));
}

static void claim(const char *fields, const char *ask)
{
    submit(APP(2), arena_printf(&arena, "'unmanaged_am':true,%s", fields));
    add_master(CLAIMANT);
    allocate(CLAIMANT, arena_printf(&arena, "'asks':[%s]", ask));
}

static void contend(const char *conf)
{
    fill_node(conf);
    claim("'queue':'b'", ASK(1024, 2));
}

static const char *victims(const char *field)
{
    DO("list_preemption", "'only_victims':true");
    return answered(arena_printf(&arena, "preemption.*.%s", field));
}

static const char *warned(void)
{
    allocate(BORROWER, "");
    return answered("master.warned");
}

Test(monitor, a_master_is_warned_once_and_again_in_a_repeat)
{
    contend(ON);
    pass_rounds(1);
    EXPECT_TEXT(warned(), TASK(8) " " TASK(7));
    allocate(BORROWER, "'response_id':2");
    EXPECT_ANSWER("master.warned", TASK(8) " " TASK(7));
    EXPECT_ANSWER("master.asked_back.*.num_containers", "2");
    EXPECT_ANSWER("master.asked_back.0.capability.memory", "1024");
    EXPECT_ANSWER("master.asked_back.0.priority.priority", "-1");
    pass_rounds(1);
    EXPECT_TEXT(warned(), "");
    EXPECT_ANSWER("master.asked_back", "");
}

Test(monitor, a_kill_after_the_wait_reaches_node_and_master_and_frees_the_room)
{
    contend(ON);
    pass_rounds(ROUNDS_TO_KILL);
    EXPECT_TEXT(victims("fate"), "FATE_WARNED FATE_WARNED");
    EXPECT_TEXT(victims("kill_time"), "19000 19000");
    pass_rounds(1);
    EXPECT_TEXT(victims("fate"), "FATE_KILLED FATE_KILLED");
    allocate(BORROWER, "");
    EXPECT_ANSWER("master.completed.*.exit_status", "-102 -102");
    EXPECT_ANSWER("master.completed.0.diagnostics", "It was preempted to make room for the queue root.b.");
    EXPECT_ANSWER("master.warned", "");
    beat("n1", "");
    EXPECT_ANSWER("node.kills", TASK(7) " " TASK(8));
    pass_rounds(1);
    EXPECT_TEXT(victims("fate"), "");
    beat("n1", ENDED(TASK(7), 143) "," ENDED(TASK(8), 143));
    allocate(CLAIMANT, "");
    EXPECT_ANSWER("master.allocated.*.resource.memory", "1024 1024");
}

Test(monitor, preempted_seconds_reach_the_report_and_the_stored_attempt)
{
    contend(ON);
    pass_rounds(1 + ROUNDS_TO_KILL);
    EXPECT_TEXT(app_part(APP(1), "app_resource_Usage.preempted_memory_seconds"), "36864");
    DO("finish_master", "'attempt':'" BORROWER "'");
    EXPECT_TEXT(stored(BORROWER, "preempted_memory_seconds"), "36864");
    EXPECT_TEXT(stored(BORROWER, "preempted_vcore_seconds"), "36");
}

Test(monitor, a_master_that_releases_others_keeps_the_warned)
{
    contend(ON);
    pass_rounds(1);
    allocate(BORROWER, "'releases':['" TASK(2) "','" TASK(3) "']");
    beat("n1", "");
    pass_rounds(2 * ROUNDS_TO_KILL);
    allocate(BORROWER, "");
    EXPECT_ANSWER("master.completed", "");
}

Test(monitor, a_warning_lapses_after_twice_the_wait)
{
    contend(ON);
    pass_rounds(1);
    warned();
    allocate(CLAIMANT, "'asks':[" ASK(1024, 0) "]");
    pass_rounds(2 * ROUNDS_TO_KILL + 1);
    allocate(CLAIMANT, "'asks':[" ASK(1024, 1) "]");
    pass_rounds(1);
    EXPECT_TEXT(warned(), TASK(8));
}

Test(monitor, balancing_kills_after_its_own_longer_wait)
{
    fill_node(ROOMY "root.queues=a,b,c\nroot.a.capacity=12.5\nroot.b.capacity=12.5\nroot.c.capacity=75\n"
                    "user-limit-factor=8\n" MANAGER "scheduler.monitor.enable=true\n" KEY
                    "natural_termination_factor=1\n" KEY "total_preemption_per_round=1\n" KEY
                    "preemption-to-balance-queue-after-satisfied.enabled=true");
    claim("'queue':'b'", ASK(1024, 8));
    allocate(BORROWER, "'releases':['" TASK(2) "']");
    beat("n1", "");
    pass_rounds(100);
    EXPECT_TEXT(victims("cause"), "CAUSE_BALANCE");
    EXPECT_TEXT(victims("fate"), "FATE_WARNED");
    pass_rounds(1);
    EXPECT_TEXT(victims("fate"), "FATE_KILLED");
}

Test(monitor, observing_neither_warns_nor_kills)
{
    contend(ON KEY "observe_only=true");
    pass_rounds(2 * ROUNDS_TO_KILL);
    EXPECT_TEXT(victims("fate"), "FATE_OBSERVED FATE_OBSERVED");
    EXPECT_TEXT(warned(), "");
    EXPECT_ANSWER("master.completed", "");
}

Test(monitor, demand_beyond_a_users_limit_takes_nothing)
{
    contend(ON "root.b.user-limit-factor=0.25");
    pass_rounds(1);
    EXPECT_TEXT(warned(), TASK(8));
}

Test(monitor, an_exempt_queue_keeps_what_it_borrowed)
{
    contend(ON "root.a.disable_preemption=true");
    pass_rounds(1);
    EXPECT_TEXT(victims("fate"), "");
}

Test(monitor, a_reservation_on_a_node_goes_first_and_at_once)
{
    fill_node(ON);
    allocate(BORROWER, "'releases':['" TASK(2) "'],'asks':[" ASK(2048, 1) "]");
    DO("register_node", "'id':'n2:1','total':{'memory':1024,'virtual_cores':1}");
    beat("n1", "");
    EXPECT_WITHIN(listed("containers", "*.state"), "CONTAINER_RESERVED");
    claim("'queue':'b'", ASK(1024, 2));
    pass_rounds(1);
    EXPECT_TEXT(victims("fate"), "FATE_UNRESERVED");
    EXPECT_TEXT(victims("container"), TASK(9));
    EXPECT_TEXT(listed("queues", "0.partitions.0.reserved.memory"), "0");
}

Test(monitor, a_preempted_master_does_not_use_up_an_attempt)
{
    stage_start(ON "root.a.capacity=0\nroot.b.capacity=100\nroot.a.maximum-applications=1");
    add_node("n1", "");
    submit(APP(1), "'queue':'a'");
    beat("n1", "");
    for (int attempt = 1; attempt <= 3; attempt++) {
        const char *claimant = arena_printf(&arena, "application_1_%04d", attempt + 1);
        const char *master = arena_printf(&arena, "appattempt_1_%04d_000001", attempt + 1);
        submit(claimant, "'queue':'b','unmanaged_am':true");
        add_master(master);
        allocate(master, "'asks':[" ASK(1024, 8) "]");
        pass_rounds(1 + ROUNDS_TO_KILL);
        const char *lost = arena_printf(&arena, "appattempt_1_0001_%06d", attempt);
        EXPECT_TEXT(stored(lost, "am_container_exit_status"), "-102");
        EXPECT_WITHIN(stored(lost, "diagnostics"), "to make room for the queue root.b");
        EXPECT_TEXT(stored(lost, "preempted_vcore_seconds"), "18");
        DO("kill", "'app':'%s'", claimant);
        beat("n1", "");
    }
    EXPECT_TEXT(app_state(APP(1)), "ACCEPTED");
}

Test(monitor, within_a_queue_the_diagnostics_name_the_app)
{
    fill_node(ON KEY "intra-queue-preemption.enabled=true\nroot.a.capacity=100\nroot.b.capacity=0\n" KEY
                     "intra-queue-preemption.preemption-order-policy=priority_first");
    claim("'queue':'a','priority':{'priority':5}", ASK(1024, 2));
    pass_rounds(1);
    DO("list_preemption", " ");
    EXPECT_ANSWER("preemption.3.subject", "SUBJECT_USER");
    EXPECT_ANSWER("preemption.4.app", APP(2));
    EXPECT_ANSWER("preemption.5.used.memory", "8192");
    EXPECT_ANSWER("preemption.5.am_used.memory", "1024");
    pass_rounds(ROUNDS_TO_KILL);
    allocate(BORROWER, "");
    EXPECT_ANSWER("master.completed.0.diagnostics",
                  "It was preempted to make room for " APP(2) " in its own queue, root.a.");
}

Test(monitor, the_report_gives_the_figures_of_queues_and_debtors)
{
    contend(ON);
    pass_rounds(1);
    DO("list_preemption", " ");
    EXPECT_ANSWER("round.time", "4000");
    EXPECT_ANSWER("preemption.*.queue", "root root.a root.b root.a root.a root.a");
    EXPECT_ANSWER("preemption.*.used.memory", "8192 8192 0 8192 1024 1024");
    EXPECT_ANSWER("preemption.*.ideal.memory", "8192 6144 2048");
    EXPECT_ANSWER("preemption.3.selected.memory", "2048");
    EXPECT_ANSWER("preemption.*.for_queue", "root.b root.b");
}

Test(monitor, a_reload_turns_it_on_and_off_and_the_report_outlives_its_queues)
{
    contend(OFF);
    pass_rounds(1);
    EXPECT_WITHIN(stage_call("list_preemption", " "), "preemption is off");
    EXPECT_TEXT(stage_configure(ON, ""), "done");
    EXPECT_WITHIN(stage_call("list_preemption", " "), "the first is not due");
    pass_rounds(1);
    DO("kill", "'app':'" APP(1) "'");
    EXPECT_TEXT(stage_configure(ON "root.queues=b\nroot.b.capacity=100\nroot.a.state=STOPPED", ""), "done");
    EXPECT_TEXT(victims("queue"), "root.a root.a");
    EXPECT_TEXT(victims("user"), "ann ann");
    EXPECT_TEXT(stage_configure(ROOMY "root.queues=b\nroot.b.capacity=100", ""), "done");
    pass_rounds(1);
    EXPECT_WITHIN(stage_call("list_preemption", " "), "preemption is off");
}

Test(monitor, no_round_runs_while_nodes_may_bring_containers_back)
{
    contend(ON);
    stage_start(NULL);
    pass_rounds(3);
    EXPECT_WITHIN(stage_call("list_preemption", " "), "nodes may still bring containers back");
    pass_rounds(1);
    DO("list_preemption", " ");
}

Test(monitor, the_pages_of_a_report_stay_with_their_round)
{
    enum { CONTAINERS = 40000 };
    stage_start(ON "yarn.scheduler.minimum-allocation-mb=1\nper-node-heartbeat.maximum-container-assignments=-1\n"
                   "per-node-heartbeat.maximum-offswitch-assignments=99999");
    DO("register_node", "'id':'n1:1','total':{'memory':%d,'virtual_cores':1}", CONTAINERS);
    submit(APP(1), "'queue':'a','unmanaged_am':true");
    add_master(BORROWER);
    allocate(BORROWER, "'asks':[" ASK(1, 40000) "]");
    beat("n1", "");
    claim("'queue':'b'", ASK(1, 40000));
    pass_rounds(1);
    Cluster__Call call = stage_parse("list_preemption", "'only_victims':true");
    size_t count = 0, pages = 0;
    for (; pages == 0 || stage.answer.has_cursor; pages++, pass_rounds(2)) {
        cr_assert_str_eq(stage_send(&call), "done");
        count += stage.answer.n_preemption;
        MESSAGE_SET_IF_GIVEN(call.list_preemption, cursor, stage.answer.cursor);
    }
    cr_expect(count == CONTAINERS / 2 && pages > 1, "%zu in %zu pages", count, pages);
    DO("list_preemption", " ");
    pass_rounds(1);
    EXPECT_WITHIN(stage_send(&call), "no longer kept");
}

/* Two nodes. The plan has half of them, and a reservation of 4 GiB opens at 10 s. */
static void contend_for_reservation(const char *borrowers_queue, const char *more)
{
    BOOK(1, .from = 10, .until = 500, .memory = 4096);
    start_with_nodes(arena_printf(&arena, "%s%s", ON PLANNED "user-limit-factor=2\n", more));
    submit(APP(1), borrowers_queue);
    take_all(BORROWER);
    wait_until(10);
    claim(IN(1), ASK(1024, 9));
    pass_rounds(1 + ROUNDS_TO_KILL);
    EXPECT_TEXT(victims("for_queue"), LEAF(1) " " LEAF(1) " " LEAF(1) " " LEAF(1));
    beat("n1", "");
    beat("n2", "");
}

Test(monitor, a_reservation_takes_its_room_back_from_another_queue)
{
    contend_for_reservation("'queue':'b'", "root.a.user-limit-factor=1");
    EXPECT_USE("4096 0 4096");
}

Test(monitor, a_reservation_takes_its_room_back_from_the_default_leaf_of_its_plan)
{
    contend_for_reservation("'queue':'a'", "root.a.maximum-capacity=50");
    EXPECT_USE("8192 4096 4096");
}
