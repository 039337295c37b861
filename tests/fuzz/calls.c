/* No run of calls, waits, restarts and stored records upsets the scheduler, and a call that fails writes nothing.
 * The input is a series of protobuf fields, each of them one step. Changed bytes seldom make a call that gets far, so a
 * step can also play well-formed ones, two bytes for each. */
#include "records/wire.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/stage.h"

enum step { CALL = 1, WAIT, RESTART, REHEARSE, EXCLUDE, PUT_APP, PUT_ATTEMPT, PLAY };

#define PREEMPTION "yarn.resourcemanager.monitor.capacity.preemption."
#define CONF                                                                                                           \
    "root.queues=a,b\nroot.a.capacity=50\nroot.b.capacity=50\nmaximum-am-resource-percent=1\n"                         \
    "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator\nyarn.resource-types=gpu\n"   \
    "yarn.node-labels.enabled=true\nroot.accessible-node-labels.x.capacity=100\n"                                      \
    "root.a.accessible-node-labels.x.capacity=100\nyarn.cluster.max-application-priority=5\n"                          \
    "yarn.resourcemanager.scheduler.monitor.enable=true\nuser-limit-factor=2\n" PREEMPTION                             \
    "max_wait_before_kill=0\n" PREEMPTION "total_preemption_per_round=1\n" PREEMPTION                                  \
    "natural_termination_factor=1\n" PREEMPTION "intra-queue-preemption.enabled=true\n"                                \
    "yarn.resourcemanager.max-completed-applications=1\n"                                                              \
    "yarn.resourcemanager.am-scheduling.node-blacklisting-enabled=true\n"                                              \
    "yarn.resourcemanager.reservation-system.enable=true\nroot.b.reservable=true\nroot.b.reservation-window=60000"

/* A play's second byte fills in ? for the app, ! the attempt, ~ the epoch, # a container and @ the node. */
#define APP "'app':'application_1_?'"
#define MASTER "'attempt':'appattempt_1_?_!'"
#define NODE "'id':'n@:1','total':{'memory':4096,'virtual_cores':4}"
#define STATUS(number, state)                                                                                          \
    "{'container_id':'container_e~_1_?_!_" number "','state':" #state ",'capability':{'memory':1024}}"
#define SUBMIT "'user':'u','context':{'application_id':'application_1_?','resource':{'memory':1},"
#define RESERVATION(more)                                                                                              \
    "'id':'reservation_1_?','definition':{'arrival':#000,'deadline':!0000," more "'reservation_requests':{"            \
    "'interpreter':!,'reservation_resources':[{'capability':{'memory':1024},'num_containers':2,'concurrency':@,'"      \
    "duration':#000}]}}"

enum { OPENING = 8 }; /* These first ones get an app running. */
static const char *const plays[][2] = {
    {"register_node", NODE ",'attributes':[{'name':'a'}],'physical':{'memory':1}"},
    {"submit", SUBMIT "'queue':'a','keep_containers_across_application_attempts':true,"
                      "'attempt_failures_validity_interval':9,'application_timeouts':[{'timeout':2000}]}"},
    {"heartbeat", "'id':'n@:1'"},
    {"register_master", MASTER},
    {"allocate", MASTER ",'asks':[{'resource_name':'*','capability':{'memory':2048},'num_containers':3}]"},
    {"heartbeat", "'id':'n@:1','containers':[" STATUS("#", 2) "]"},
    {"allocate", MASTER},
    {"heartbeat", "'id':'n@:1','containers':[" STATUS("2", 2) "]"},
    {"new_app", ""},
    {"submit", SUBMIT "'queue':'b','unmanaged_am':true}"},
    {"submit", SUBMIT "'queue':'a','node_label_expression':'x'}"},
    {"kill", APP},
    {"move", APP ",'queue':'b'"},
    {"reprioritise", APP ",'priority':#"},
    {"allocate", MASTER ",'releases':['container_e~_1_?_!_#']"},
    {"allocate", MASTER ",'asks':[{'resource_name':'n@','num_containers':#}],'blacklist_additions':['n2']"},
    {"finish_master", MASTER ",'status':1"},
    {"heartbeat", "'id':'n@:1','containers':[" STATUS("#", 3) "]"},
    {"heartbeat", "'id':'n@:1','health':{'healthy':false},'node_utilization':{'cpu':1}"},
    {"heartbeat", "'id':'n@:1','health':{},'response_id':#"},
    {"register_node", NODE ",'labels':['x'],'containers':[{'status':" STATUS("#", 3) "}]"},
    {"register_node", NODE ",'containers':[{'status':" STATUS("#", 2) ",'allocation_tags':['t']},"
                                                                      "{'status':" STATUS("2", 2) "}]"},
    {"unregister_node", "'host':'n@','port':1"},
    {"list_apps", APP},
    {"list_preemption", ""},
    {"new_reservation", ""},
    {"submit_reservation", "'user':'u','queue':'b'," RESERVATION("")},
    {"update_reservation", RESERVATION("'recurrence_expression':'60000',")},
    {"delete_reservation", "'cluster_timestamp':1,'id':?"},
    {"list_reservations", "'queue':'b','from':#000"},
    {"submit", SUBMIT "'queue':'b','reservation_id':'reservation_1_!'}"},
};

static const char *filled_in(const char *fields, uint8_t choice)
{
    static const char marks[] = "?!~#@";
    const int digits[] = {1 + (choice & 1), 1 + (choice >> 1 & 1), choice >> 2 & 1, 1 + (choice >> 3 & 3),
                          1 + (choice >> 5 & 1)};
    char *text = arena_text(&stage.arena, bytes_of_text(fields));
    for (char *at = text; (at = strpbrk(at, marks)) != NULL;)
        *at = (char)('0' + digits[strchr(marks, *at) - marks]);
    return text;
}

static bytes with_step(struct arena *arena, bytes before, enum step step, bytes content)
{
    uint8_t *steps = arena_alloc(arena, before.len + 3 + content.len), *end = mempcpy(steps, before.data, before.len);
    *end++ = step << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    *end++ = 0x80 | (content.len & 0x7f);
    *end++ = content.len >> 7;
    memcpy(end, content.data, content.len);
    return bytes_of(steps, before.len + 3 + content.len);
}

/* App 2 asks in the other queue for room that app 1 has. Rounds then warn and kill, and each is heard of. */
static bytes contention(struct arena *arena)
{
    enum { SUBMIT_UNMANAGED = 9, REGISTER = 3, ASK = 4, HEAR = 6, APP_2 = 1 };
    uint8_t claim[] = {SUBMIT_UNMANAGED, APP_2, REGISTER, APP_2, ASK, APP_2};
    bytes steps = with_step(arena, bytes_of_text(""), PLAY, bytes_of(claim, sizeof claim));
    for (int round = 0; round < 2; round++) {
        steps = with_step(arena, steps, WAIT, bytes_of((uint8_t[]){6}, 1));
        steps = with_step(arena, steps, PLAY, bytes_of((uint8_t[]){HEAR, 0}, 2));
    }
    return steps;
}

void fuzz_seeds(struct arena *arena)
{
    bytes none = bytes_of_text(""), opening = none;
    for (int play = 0; play < OPENING; play++)
        opening = with_step(arena, opening, PLAY, bytes_of((uint8_t[]){play, 0}, 2));
    for (size_t play = 0; play < COUNT_OF(plays); play++) {
        Cluster__Call call = stage_parse(plays[play][0], "%s", filled_in(plays[play][1], 0));
        fuzz_add_seed(opening, with_step(arena, none, CALL, arena_pack(arena, &call.base)));
        for (enum step step = WAIT; step <= EXCLUDE; step++)
            fuzz_add_seed(with_step(arena, opening, step, bytes_of_text("n")),
                          with_step(arena, none, PLAY, bytes_of((uint8_t[]){play, 0, 2, 0}, 4)));
    }
    fuzz_add_seed(opening, contention(arena));
    struct record_id app = fuzz_sample_id(BOBBIN_APP), attempt = fuzz_sample_id(BOBBIN_ATTEMPT);
    fuzz_add_seed(with_step(arena, none, PUT_APP, sample_record(arena, &app)),
                  with_step(arena, none, PUT_ATTEMPT, sample_record(arena, &attempt)));
    stage_close();
}

static void send_call(bytes packed)
{
    const Cluster__Call *call = arena_unpack(&stage.arena, &cluster__call__descriptor, packed);
    if (call == NULL)
        return;
    written();
    if (strcmp(stage_send(call), "done") != 0)
        REQUIRE(written()[0] == '\0');
    arena_pack(&stage.arena, &stage.answer.base);
}

static void play_all(bytes choices)
{
    for (size_t i = 0; i + 1 < choices.len; i += 2) {
        const char *const *play = plays[choices.data[i] % COUNT_OF(plays)];
        stage_call(play[0], "%s", filled_in(play[1], choices.data[i + 1]));
    }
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
    else if (step == PLAY)
        play_all(content);
    else if (step == WAIT && content.len > 0)
        stage_wait((int64_t)content.data[0] * content.data[0] * 100);
    else if (step == EXCLUDE)
        stage_configure(CONF, content.len > 0 ? "n1" : "");
    else if (step == PUT_APP || step == PUT_ATTEMPT)
        put(step == PUT_APP ? BOBBIN_APP : BOBBIN_ATTEMPT, content);
    if (step == REHEARSE)
        stage_rehearse(NULL);
    if (step == RESTART || step == REHEARSE)
        stage_start(NULL);
}

/* The queues are charged for just the containers that are listed. */
static void check_reports(void)
{
    static const char *const lists[] = {"list_reservations", "list_apps", "list_nodes", "list_containers"};
    stage_call("list_preemption", " ");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        REQUIRE(strcmp(stage_call(lists[i], " "), "done") == 0);
    int64_t memory_mb = 0;
    for (size_t i = 0; i < stage.answer.n_containers; i++)
        memory_mb += stage.answer.containers[i]->container->resource->memory;
    REQUIRE(strcmp(stage_call("list_totals", " "), "done") == 0 && stage.answer.totals->pending_apps >= 0);
    stage_call("list_queues", "'with_details':true");
    const Cluster__QueueReport *root = stage.answer.queues[0];
    for (size_t i = 0; i < root->n_partitions; i++)
        memory_mb -= root->partitions[i]->used->memory;
    REQUIRE(memory_mb == 0);
}

void fuzz_one(bytes input, struct arena *arena)
{
    (void)arena;
    stage_start(CONF);
    for (struct wire_field field; wire_next(&input, &field);)
        take_step(field.number, field.content);
    check_reports();
    stage_start(NULL);
    check_reports();
    stage_close();
}
