/* No run of calls, waits, restarts and stored records upsets the scheduler, and a call that fails writes nothing.
 * The input is a series of protobuf fields, each of them one step. */
#include "records/wire.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/stage.h"

enum step { CALL = 1, WAIT, RESTART, REHEARSE, EXCLUDE, PUT_APP, PUT_ATTEMPT };

#define CONF                                                                                                           \
    "root.queues=a,b\nroot.a.capacity=50\nroot.b.capacity=50\nmaximum-am-resource-percent=1\n"                         \
    "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator\nyarn.resource-types=gpu\n"   \
    "yarn.node-labels.enabled=true\nroot.accessible-node-labels.x.capacity=100\n"                                      \
    "root.a.accessible-node-labels.x.capacity=100\nyarn.cluster.max-application-priority=5\n"                          \
    "yarn.resourcemanager.max-completed-applications=1\n"                                                              \
    "yarn.resourcemanager.am-scheduling.node-blacklisting-enabled=true"

#define APP "'app':'application_1_1'"
#define MASTER "'attempt':'appattempt_1_1_1'"
#define NODE "'id':'n:1','total':{'memory':4096,'virtual_cores':4}"
#define STATUS(number, state)                                                                                          \
    "{'container_id':'container_1_1_1_" #number "','state':" #state ",'capability':{'memory':1024}}"

static const char *const opening[][2] = {
    {"register_node", NODE ",'attributes':[{'name':'a'}],'physical':{'memory':1}"},
    {"submit", "'user':'u','context':{'application_id':'application_1_1','queue':'a','resource':{'memory':1},"
               "'keep_containers_across_application_attempts':true,'attempt_failures_validity_interval':9,"
               "'application_timeouts':[{'timeout':2000}]}"},
    {"heartbeat", "'id':'n:1','response_id':0"},
    {"register_master", MASTER},
    {"allocate", MASTER ",'asks':[{'resource_name':'*','capability':{'memory':2048},'num_containers':3},"
                        "{'resource_name':'n','num_containers':1}],'blacklist_additions':['m']"},
    {"heartbeat", "'id':'n:1','response_id':1,'containers':[" STATUS(1, 2) "]"},
    {"allocate", MASTER ",'response_id':1"},
    {"heartbeat", "'id':'n:1','response_id':2,'containers':[" STATUS(2, 2) "]"},
};

static const char *const sequels[][2] = {
    {"new_app", ""},
    {"submit", "'user':'v','context':{'application_id':'application_1_2','queue':'b','unmanaged_am':true}"},
    {"kill", APP},
    {"move", APP ",'queue':'b'"},
    {"reprioritise", APP ",'priority':2"},
    {"register_master", MASTER},
    {"allocate", MASTER ",'response_id':2,'releases':['container_1_1_1_2']"},
    {"finish_master", MASTER ",'status':1"},
    {"heartbeat", "'id':'n:1','response_id':3,'containers':[" STATUS(1, 3) "]"},
    {"heartbeat", "'id':'n:1','response_id':3,'health':{'healthy':false},'node_utilization':{'cpu':1}"},
    {"register_node", NODE ",'labels':['x'],'containers':[{'status':" STATUS(1, 2) ",'allocation_tags':['t']},"
                                                                                   "{'status':" STATUS(2, 2) "}]"},
    {"unregister_node", "'host':'n','port':1"},
    {"list_apps", APP},
};

static bytes with_step(struct arena *arena, bytes before, enum step step, bytes content)
{
    uint8_t *steps = arena_alloc(arena, before.len + 3 + content.len), *end = mempcpy(steps, before.data, before.len);
    *end++ = step << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    *end++ = 0x80 | (content.len & 0x7f);
    *end++ = content.len >> 7;
    memcpy(end, content.data, content.len);
    return bytes_of(steps, before.len + 3 + content.len);
}

static bytes with_call(struct arena *arena, bytes before, const char *const call[2])
{
    Cluster__Call message = stage_parse(call[0], "%s", call[1]);
    return with_step(arena, before, CALL, arena_pack(arena, &message.base));
}

void fuzz_seeds(struct arena *arena)
{
    bytes none = bytes_of_text(""), steps = none;
    for (size_t i = 0; i < COUNT_OF(opening); i++)
        steps = with_call(arena, steps, opening[i]);
    for (size_t i = 0; i < COUNT_OF(sequels); i++) {
        bytes sequel = with_call(arena, none, sequels[i]);
        fuzz_add_seed(steps, sequel);
        for (enum step step = WAIT; step <= EXCLUDE; step++)
            fuzz_add_seed(with_step(arena, steps, step, bytes_of_text("n")), sequel);
    }
    struct record_id app = fuzz_sample_id(BOBBIN_APP), attempt = fuzz_sample_id(BOBBIN_ATTEMPT);
    fuzz_add_seed(with_step(arena, none, PUT_APP, sample_record(arena, &app)),
                  with_step(arena, none, PUT_ATTEMPT, sample_record(arena, &attempt)));
    stage_close();
}

static void send_call(bytes packed)
{
    const Cluster__Call *call = arena_unpack(&stage.arena, &cluster__call__descriptor, packed);
    written();
    if (call != NULL && strcmp(stage_send(call), "done") != 0)
        REQUIRE(written()[0] == '\0');
    arena_pack(&stage.arena, &stage.answer.base);
}

static void put(enum bobbin_kind kind, bytes value)
{
    struct record_facts facts;
    if (record_inspect(kind, value, &stage.arena, &facts, &stage.error) == BOBBIN_OK)
        stage_put_bytes(&facts.id, value);
}

static void take_step(enum step step, bytes content)
{
    if (step == CALL)
        send_call(content);
    else if (step == WAIT && content.len > 0)
        stage_wait((int64_t)content.data[0] * content.data[0] * 100);
    else if (step == EXCLUDE)
        stage_configure(CONF, content.len > 0 ? "n" : "");
    else if (step == PUT_APP || step == PUT_ATTEMPT)
        put(step == PUT_APP ? BOBBIN_APP : BOBBIN_ATTEMPT, content);
    if (step == REHEARSE)
        stage_rehearse(NULL);
    if (step == RESTART || step == REHEARSE)
        stage_start(NULL);
}

static void list_all(void)
{
    static const char *const lists[] = {"list_apps", "list_nodes", "list_queues", "list_containers"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        REQUIRE(strcmp(stage_call(lists[i], " "), "done") == 0);
}

void fuzz_one(bytes input, struct arena *arena)
{
    (void)arena;
    stage_start(CONF);
    for (struct wire_field field; wire_next(&input, &field);)
        take_step(field.number, field.content);
    list_all();
    stage_start(NULL);
    list_all();
    stage_close();
}
