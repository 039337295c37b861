#include "records/attempt.h"
#include "records/container.h"
#include "records/ids.h"
#include "records/local_resource.h"
#include "records/message.h"
#include "records/report.h"
#include "records/resources.h"
#include "tests/records/fixtures.h"

TestSuite(builders, .timeout = 60, .fini = free_arena);

static Yarn__ApplicationAttemptId *second_attempt(struct arena *home)
{
    return attempt_id_new(home, application_id_new(home, 1700000000000, 7), 2);
}

static Yarn__ApplicationAttemptStateData *hadoops_attempt(struct arena *home, const char *hex)
{
    return must(arena_unpack(home, &yarn__application_attempt_state_data__descriptor, from_hex(hex)));
}

static struct container some_container(struct arena *home)
{
    return container_new(home, container_id_new(home, second_attempt(home), 17, 5),
                         node_id_new(home, bytes_of_text(arena_printf(home, "n1")), 8041), bytes_of_text("n1:8042"),
                         resource_new(home, 2048, 2), 3, NULL);
}

Test(builders, a_new_container_is_new_and_has_a_status)
{
    struct container container = some_container(&arena);
    EXPECT_TEXT(message_text(&container.grant->base),
                "{'id':'container_e17_1700000000000_0007_02_000005','nodeId':'n1:8041','node_http_address':'n1:8042',"
                "'resource':{'memory':'2048','virtual_cores':2},'priority':{'priority':3},"
                "'execution_type':'GUARANTEED','allocation_request_id':'0'}");
    EXPECT_TEXT(message_text(&container.status->base),
                "{'container_id':'container_e17_1700000000000_0007_02_000005','state':'C_NEW',"
                "'capability':{'memory':'2048','virtual_cores':2}}");
}

Test(builders, a_copied_container_outlives_the_original)
{
    struct arena home = {0};
    struct container original = some_container(&home), copy = container_copy(&arena, original);
    const char *grant = message_text(&original.grant->base), *status = message_text(&original.status->base);
    original.grant->nodeid->host.data[0] = 'x';
    arena_free(&home);
    EXPECT_TEXT(message_text(&copy.grant->base), grant);
    EXPECT_TEXT(message_text(&copy.status->base), status);
}

Test(builders, a_copy_keeps_repeated_and_unknown_fields)
{
    struct arena home = {0};
    const ProtobufCMessage *copy = message_copy(&arena, hadoops_attempt(&home, HADOOP_ATTEMPT "a00601"));
    arena_free(&home);
    cr_expect(bytes_equal(arena_pack(&arena, copy), from_hex(HADOOP_ATTEMPT "a00601")));
}

static Yarn__ResourceRequest *request(int32_t priority, const char *host, int64_t memory_mb, int32_t vcores)
{
    return resource_request_new(&arena, priority, bytes_of_text(host), resource_new(&arena, memory_mb, vcores), 4);
}

Test(builders, a_resource_request_has_the_fields_that_hadoops_has)
{
    EXPECT_TEXT(message_text(&request(3, "*", 2048, 2)->base),
                "{'priority':{'priority':3},'resource_name':'*','capability':{'memory':'2048','virtual_cores':2},"
                "'num_containers':4,"
                "'execution_type_request':{'execution_type':'GUARANTEED','enforce_execution_type':false}}");
}

Test(builders, requests_are_ordered_by_falling_priority_then_host_then_capability)
{
    const Yarn__ResourceRequest *sorted[] = {
        request(INT32_MAX, "z", 9, 9), request(1, "a", 9, 9), request(1, "b", 1, 9),
        request(1, "b", 2, 1),         request(1, "b", 2, 2), message_new(&arena, &yarn__resource_request__descriptor),
        request(INT32_MIN, "*", 1, 1),
    };
    for (size_t a = 0; a < COUNT_OF(sorted); a++)
        for (size_t b = 0; b < COUNT_OF(sorted); b++)
            cr_expect_eq(resource_request_compare(sorted[a], sorted[b]), (a > b) - (a < b), "%zu, %zu", a, b);
}

static const char *local_resource_text(const char *uri)
{
    struct local_resource_parts parts = {
        uri, YARN__LOCAL_RESOURCE_TYPE__FILE, YARN__LOCAL_RESOURCE_VISIBILITY__APPLICATION, 10, 20, false};
    Yarn__LocalResource *resource;
    return local_resource_new(&arena, &parts, &resource, &error) == BOBBIN_OK ? message_text(&resource->base)
                                                                              : error.message;
}

Test(builders, a_local_resource_splits_its_uri_as_hadoop_does)
{
    static const char *const cases[][2] = {
        {"hdfs://ann:p%40ss@nn.example:8020/a%20b/c+d.jar?x=1#link",
         "{'scheme':'hdfs','host':'nn.example','port':8020,'file':'/a b/c+d.jar','userInfo':'ann:p@ss'}"},
        {"file:///tmp/a", "{'scheme':'file','port':-1,'file':'/tmp/a'}"},
        {"file:/tmp/a", "{'scheme':'file','port':-1,'file':'/tmp/a'}"},
        {"a/b", "{'port':-1,'file':'a/b'}"},
        {"", "{'port':-1,'file':''}"},
        {"hdfs://nn", "{'scheme':'hdfs','host':'nn','port':-1,'file':''}"},
        {"HDFS://NN:/a/../b//", "{'scheme':'HDFS','host':'NN','port':-1,'file':'/a/../b//'}"},
        {"s3a://ann@my_bucket:1/key", "{'scheme':'s3a','port':-1,'file':'/key'}"},
        {"http://[::1]:80/a", "{'scheme':'http','host':'[::1]','port':80,'file':'/a'}"},
        {"http://10.0.0.1/a", "{'scheme':'http','host':'10.0.0.1','port':-1,'file':'/a'}"},
        {"http://10.0.0.256/a", "{'scheme':'http','port':-1,'file':'/a'}"},
        {"http://1abc/a", "{'scheme':'http','host':'1abc','port':-1,'file':'/a'}"},
        {"http://a./a", "{'scheme':'http','host':'a.','port':-1,'file':'/a'}"},
        {"http://a-/a", "{'scheme':'http','port':-1,'file':'/a'}"},
        {"http://h:99999999999/a", "{'scheme':'http','port':-1,'file':'/a'}"},
        {"mailto:ann@example", "{'scheme':'mailto','port':-1}"},
        {"hdfs://nn/caf\u00e9", "{'scheme':'hdfs','host':'nn','port':-1,'file':'/caf\u00e9'}"},
        {"hdfs://@nn/a", "{'scheme':'hdfs','host':'nn','port':-1,'file':'/a','userInfo':''}"},
        {"hdfs://nn/a b", "is not valid"},
        {"hdfs://nn/%zz", "is not valid"},
        {"hdfs://", "is not valid"},
        {"hdfs:", "is not valid"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_WITHIN(local_resource_text(cases[i][0]), cases[i][1]);
    EXPECT_WITHIN(local_resource_text("/a"), "'size':'10','timestamp':'20','type':'FILE','visibility':'APPLICATION'");
}

Test(builders, a_new_attempt_is_byte_for_byte_hadoops)
{
    struct attempt_progress progress = {.id = second_attempt(&arena), .start_time = 1700000000003};
    cr_expect(bytes_equal(arena_pack(&arena, &attempt_new(&arena, &progress)->base), from_hex(HADOOP_NEW_ATTEMPT)));
}

Test(builders, an_ended_attempt_is_byte_for_byte_hadoops)
{
    const Yarn__ApplicationAttemptStateData *hadoops = hadoops_attempt(&arena, HADOOP_ATTEMPT);
    struct attempt_progress progress = {
        .id = second_attempt(&arena),
        .master_container = hadoops->master_container,
        .tokens = hadoops->app_attempt_tokens,
        .start_time = 1700000000003,
        .used = {(struct usage_entry[]){{"memory-mb", 4096}, {"vcores", 4}, {"gpu", 1}}, 3},
        .preempted = {(struct usage_entry[]){{"vcores", 9}}, 1},
        .allocated_containers = 6,
    };
    struct attempt_outcome outcome = {
        .state = YARN__RMAPP_ATTEMPT_STATE__RMATTEMPT_FAILED,
        .tracking_url = bytes_of_text("http://rm/7"),
        .has_final_status = true,
        .final_status = YARN__FINAL_APPLICATION_STATUS__APP_FAILED,
        .exit_status = -104,
        .finish_time = 1700000000004,
    };
    bytes ours = arena_pack(&arena, &attempt_new_with_outcome(&arena, &progress, &outcome)->base);
    cr_expect(bytes_equal(ours, from_hex(HADOOP_ATTEMPT)));
}

Test(builders, a_report_holds_what_it_is_given_and_leaves_out_the_rest)
{
    struct report_parts parts = {
        .id = application_id_new(&arena, 1700000000000, 7),
        .current_attempt = second_attempt(&arena),
        .user = bytes_of_text("ann"),
        .queue = bytes_of_text("a"),
        .name = bytes_of_text("sort"),
        .type = bytes_of_text("SPARK"),
        .tags = (bytes[]){bytes_of_text("x"), bytes_of_text("y")},
        .tag_count = 2,
        .state = YARN__YARN_APPLICATION_STATE__RUNNING,
        .progress = 0.5F,
        .start_time = 1,
        .launch_time = 2,
        .finish_time = 3,
        .host = bytes_of_text("n1"),
        .rpc_port = 9,
        .tracking_url = bytes_of_text("proxy"),
        .original_tracking_url = bytes_of_text("am"),
    };
    const ProtobufCMessage *report = &report_new(&arena, &parts)->base;
    EXPECT_TEXT(message_text(report),
                "{'applicationId':'" APP_ID "','user':'ann','queue':'a','name':'sort','host':'n1','rpc_port':9,"
                "'yarn_application_state':'RUNNING','trackingUrl':'proxy','startTime':'1','finishTime':'3',"
                "'final_application_status':'APP_UNDEFINED','originalTrackingUrl':'am',"
                "'currentApplicationAttemptId':'" ATTEMPT_ID "','progress':0.5,'applicationType':'SPARK',"
                "'applicationTags':['x','y'],'launchTime':'2'}");

    json_t *json = message_to_json(report, true, &arena);
    ProtobufCMessage *again;
    cr_assert_eq(message_from_json(report->descriptor, json, &arena, &again, &error), BOBBIN_OK);
    json_decref(json);
    cr_expect(bytes_equal(arena_pack(&arena, again), arena_pack(&arena, report)));
}
