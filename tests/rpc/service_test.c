/* Requests that reach the writer together, and so meet the scheduler's changes before those are stored. */
#include "records/ids.h"
#include "records/resources.h"
#include "rpc/client/cluster.h"
#include "rpc/server/calls.h"
#include "tests/support/samples.h"
#include "tests/support/scratch.h"

#define NEW_APP schedule((Cluster__Call){CLUSTER_CALL(NEW_APP, new_app, &(Cluster__NewApp)CLUSTER__NEW_APP__INIT)})
#define LIST_APPS schedule((Cluster__Call){CLUSTER_CALL(LIST_APPS, list_apps, &(Cluster__List)CLUSTER__LIST__INIT)})
#define STATUS ((Rpc__Request){CALL(STATUS, status, EMPTY)})
/* Gives the requests' letters, from 'a', in the order of their answers. A refused one is in capitals. */
#define SERVE(...) serve((Rpc__Request[]){__VA_ARGS__}, COUNT_OF(((Rpc__Request[]){__VA_ARGS__})))

static struct service *service;
static char order[SERVICE_GROUP_MAX];
static Rpc__Reply *replies[SERVICE_GROUP_MAX];
static uint64_t apps_when_answered[SERVICE_GROUP_MAX];
static uint64_t client, sequence;

static void take_reply(void *context, const Rpc__Reply *reply)
{
    size_t index = (size_t)((Rpc__Reply **)context - replies);
    order[strlen(order)] = (char)((reply->code == RPC__CODE__OK ? 'a' : 'A') + index);
    replies[index] = arena_unpack(&scratch_arena, reply->base.descriptor, arena_pack(&scratch_arena, &reply->base));
    apps_when_answered[index] = store_status(service->store).records[BOBBIN_APP];
}

static const char *serve(Rpc__Request *requests, size_t count)
{
    struct message messages[SERVICE_GROUP_MAX];
    for (size_t i = 0; i < count; i++) {
        MESSAGE_SET(&requests[i], version, 1);
        MESSAGE_SET(&requests[i], client, client);
        MESSAGE_SET(&requests[i], sequence, ++sequence);
        messages[i] = (struct message){
            arena_pack(&scratch_arena, &requests[i].base), SENDER_OWNER, 0, take_reply, &replies[i], NULL};
    }
    memset(order, 0, sizeof order);
    ASSERT_OK(service_handle(service, messages, count, &last_error));
    return order;
}

static void set_up(void)
{
    struct server_options options = {.data = scratch_path("store")};
    ASSERT_OK(store_init(options.data, 1 << 20, &last_error));
    ASSERT_OK(service_open(&options, &service, &last_error));
    ASSERT_OK(service_configure(service, (struct store_settings){.reserve_bytes = 4 << 20}, &last_error));
    SERVE({CALL(ENROL, enrol, EMPTY)});
    client = replies[0]->client;
}

static void tear_down(void)
{
    ASSERT_OK(service_close(service, &last_error));
    scratch_remove();
}

TestSuite(service, .init = set_up, .fini = tear_down, .timeout = 60);

static Rpc__Request schedule(Cluster__Call call)
{
    return (Rpc__Request){CALL(SCHEDULE, schedule, arena_pack(&scratch_arena, &call.base))};
}

static Cluster__Answer *answer_to(size_t index)
{
    return must(arena_unpack(&scratch_arena, &cluster__answer__descriptor, replies[index]->answer));
}

static Rpc__Request submit_app(int32_t number, size_t name_size)
{
    Yarn__ApplicationSubmissionContext context = YARN__APPLICATION_SUBMISSION_CONTEXT__INIT;
    context.application_id = application_id_new(&scratch_arena, 1, number);
    context.resource = resource_new(&scratch_arena, 1024, 1);
    MESSAGE_SET(&context, application_name,
                bytes_of(memset(arena_alloc(&scratch_arena, name_size), 'x', name_size), name_size));
    Cluster__Submit submit = CLUSTER__SUBMIT__INIT;
    MESSAGE_SET(&submit, user, bytes_of_text("ann"));
    MESSAGE_SET(&submit, context, arena_pack(&scratch_arena, &context.base));
    return schedule((Cluster__Call){CLUSTER_CALL(SUBMIT, submit, &submit)});
}

static Rpc__Request kill_app(int32_t number)
{
    Cluster__Kill kill = CLUSTER__KILL__INIT;
    kill.app = application_id_new(&scratch_arena, 1, number);
    return schedule((Cluster__Call){CLUSTER_CALL(KILL, kill, &kill)});
}

static Rpc__Request register_node(void)
{
    Cluster__RegisterNode node = CLUSTER__REGISTER_NODE__INIT;
    node.id = node_id_new(&scratch_arena, bytes_of_text("n1"), 1);
    node.total = resource_new(&scratch_arena, 8192, 8);
    return schedule((Cluster__Call){CLUSTER_CALL(REGISTER_NODE, register_node, &node)});
}

static Rpc__Request claim_as(const char *name)
{
    Rpc__Claim *claim = ARENA_NEW(&scratch_arena, Rpc__Claim, RPC__CLAIM__INIT);
    MESSAGE_SET(claim, name, bytes_of_text(name));
    return (Rpc__Request){CALL(CLAIM, claim, claim)};
}

/* Of finished apps, in cluster 2. */
static Rpc__Request write_history(int32_t first, int32_t count)
{
    Rpc__Write *write = ARENA_NEW(&scratch_arena, Rpc__Write, RPC__WRITE__INIT);
    for (int32_t number = first; number < first + count; number++) {
        struct record_id id = {.kind = BOBBIN_APP, .cluster_timestamp = 2, .number = number};
        Rpc__Change *change = ARENA_NEW(&scratch_arena, Rpc__Change, RPC__CHANGE__INIT);
        MESSAGE_SET(change, action, RPC__CHANGE__ACTION__PUT);
        MESSAGE_SET(change, id, arena_bytes(&scratch_arena, bytes_of_text(RECORD_ID_SHOWN(&id))));
        MESSAGE_SET(change, value, sample_app(&scratch_arena, &id, false, 0));
        ARENA_APPEND(&scratch_arena, write->changes, write->n_changes, change);
    }
    return (Rpc__Request){CALL(WRITE, write, write)};
}

Test(service, all_that_the_scheduler_says_waits_for_its_changes_and_otherwise_goes_at_once)
{
    SERVE(NEW_APP);
    cr_assert_str_eq(SERVE(LIST_APPS, STATUS, submit_app(1, 1), LIST_APPS, kill_app(2), register_node(), STATUS),
                     "abgcdEf");
    cr_assert(answer_to(0)->n_apps == 0 && answer_to(3)->n_apps == 1 && replies[4]->code == RPC__CODE__NOT_FOUND);
    for (size_t i = 0; i < 7; i++)
        cr_assert_eq(apps_when_answered[i], i >= 2 && i <= 5);
    cr_assert_str_eq(SERVE(LIST_APPS, kill_app(2), register_node(), STATUS), "aBcd");
}

Test(service, a_claim_in_the_same_flush_comes_after_what_the_scheduler_said)
{
    cr_assert_str_eq(SERVE(submit_app(1, 1), claim_as("rm1"), submit_app(2, 1)), "abc");
    cr_assert_str_eq(SERVE(submit_app(3, 1), LIST_APPS), "Ab");
    cr_assert(replies[0]->code == RPC__CODE__HELD && answer_to(1)->n_apps == 2);
}

Test(service, a_write_without_a_claim_gives_way_only_to_a_scheduler_with_nodes)
{
    cr_assert_str_eq(SERVE(write_history(1, 1), submit_app(1, 1)), "ab");
    cr_assert_str_eq(SERVE(write_history(2, 1), register_node(), LIST_APPS), "Abc");
    cr_assert(replies[0]->code == RPC__CODE__HELD && answer_to(2)->n_apps == 2, "it has recovered anew");
}

Test(service, submissions_that_share_a_flush_share_the_quota)
{
    ASSERT_OK(service_configure(service, (struct store_settings){.quota_bytes = 25000}, &last_error));
    cr_assert_str_eq(SERVE(submit_app(1, 10000), submit_app(2, 10000), submit_app(3, 10000), submit_app(1, 10000)),
                     "abCd");
    cr_assert(replies[2]->code == RPC__CODE__FULL && apps_when_answered[2] == 2);
}

Test(service, more_changes_than_fit_an_entry_are_all_stored_before_the_answer)
{
    cr_assert_str_eq(SERVE(write_history(1, 6000), write_history(6001, 6000)), "ab");
    Rpc__Takeover force = RPC__TAKEOVER__INIT;
    MESSAGE_SET(&force, force, true);
    cr_assert_str_eq(SERVE({CALL(TAKEOVER, takeover, &force)}), "a");
    cr_assert_eq(apps_when_answered[0], 1000);
}

Test(service, no_two_terms_hand_out_the_same_app_id_even_if_the_clock_steps_back)
{
    service->clock_offset_ms += 3600000;
    int64_t last = term_now_ms(service);
    for (int i = 0; i < 20; i++) {
        cr_assert_str_eq(SERVE(NEW_APP, write_history(1, 0)), "ab");
        cr_assert_gt(answer_to(0)->app_id->cluster_timestamp, last);
        last = answer_to(0)->app_id->cluster_timestamp;
    }
}

static uint64_t summaries_after(int64_t minutes)
{
    service->lease.now_ms += minutes * 60000;
    ASSERT_OK(expiry_tend(service, &last_error));
    return store_status(service->store).history_apps;
}

Test(service, a_clock_that_jumps_ahead_erases_no_history_for_an_hour)
{
    const int64_t day_ms = 86400000;
    ASSERT_OK(service_configure(service, (struct store_settings){.history_ms = 30 * day_ms}, &last_error));
    service_add_listener(service, "ipc://test");
    Rpc__Request removal = write_history(1, 1);
    removal.write->changes[0]->action = RPC__CHANGE__ACTION__REMOVE;
    cr_assert_str_eq(SERVE(write_history(1, 1), removal), "ab");
    cr_assert_eq(summaries_after(120), 1);
    service->clock_offset_ms += 365 * day_ms;
    cr_assert_eq(summaries_after(1), 1);
    cr_assert_eq(summaries_after(59), 1);
    cr_assert_eq(summaries_after(1), 0);
}

Test(service, a_call_that_makes_no_sense_claims_nothing)
{
    cr_assert_str_eq(
        SERVE({CALL(SCHEDULE, schedule, bytes_of_text("\xff"))}, {CALL(SCHEDULE, schedule, bytes_of_text(""))}), "AB");
    cr_assert(replies[0]->code == RPC__CODE__MALFORMED && replies[1]->code == RPC__CODE__UNSUPPORTED);
    cr_assert_eq(store_claim(service->store).claimant, CLAIMANT_NONE);
}

Test(service, a_stalled_snapshot_is_cut_off_and_makes_room_for_another)
{
    Rpc__ReadSnapshot read = RPC__READ_SNAPSHOT__INIT;
    for (int i = 0; i < SNAPSHOTS_MAX; i++)
        cr_assert_str_eq(SERVE({CALL(OPEN_SNAPSHOT, open_snapshot, &(Rpc__OpenSnapshot)RPC__OPEN_SNAPSHOT__INIT)}),
                         "a");
    MESSAGE_SET(&read, number, replies[0]->snapshot->number);
    cr_expect_str_eq(SERVE({CALL(OPEN_SNAPSHOT, open_snapshot, &(Rpc__OpenSnapshot)RPC__OPEN_SNAPSHOT__INIT)},
                           {CALL(READ_SNAPSHOT, read_snapshot, &read)}),
                     "Ab");

    service->snapshots[SNAPSHOTS_MAX - 1].used_ms -= 60000;
    ASSERT_OK(service_tend(service, &last_error));
    cr_expect_str_eq(SERVE({CALL(READ_SNAPSHOT, read_snapshot, &read)},
                           {CALL(OPEN_SNAPSHOT, open_snapshot, &(Rpc__OpenSnapshot)RPC__OPEN_SNAPSHOT__INIT)}),
                     "Ab");
    cr_expect_not_null(strstr(replies[0]->message, "no page was asked for in a minute"));
}
