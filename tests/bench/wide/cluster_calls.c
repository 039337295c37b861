/* The calls of bobbin_cluster.h and bobbin_reservations.h. */
#include "tests/bench/wide/wide.h"

#include <time.h>

#define HOUR_MS 3600000L

enum { HEARTBEATS_MAX = 100 };

static const struct bobbin_resource gigabyte = {.memory_mb = 1024, .vcores = 1};

static enum bobbin_code keep_attempt(void *attempt, const struct bobbin_app_report *app, struct bobbin_error *unused)
{
    (void)unused;
    snprintf(attempt, BOBBIN_ID_MAX, "%s", app->attempt);
    return BOBBIN_OK;
}

/* The heartbeat that is timed places a container, and the allocation fetches it. */
static void run_master(struct bobbin *client, struct bobbin_node *node, const char *attempt)
{
    struct bobbin_master *master;
    struct bobbin_to_master answer;
    struct bobbin_allocation asking = {.asks = &(struct bobbin_ask){.count = 1, .size = gigabyte}, .ask_count = 1};
    TIME(bobbin_master_open, client, attempt, &master);
    TIME(bobbin_master_register, master, &(struct bobbin_master_info){.host = "localhost"}, &answer);
    MUST(bobbin_master_allocate, master, &asking, &answer);
    for (int i = 0; i < HEARTBEATS_MAX && answer.allocated_count == 0; i++) {
        TIME(bobbin_node_heartbeat, node, &(struct bobbin_heartbeat){0}, &(struct bobbin_to_node){0});
        TIME(bobbin_master_allocate, master, &(struct bobbin_allocation){0}, &answer);
    }
    EXPECT(answer.allocated_count == 1);
    TIME_ONLY(bobbin_master_warnings, master);
    TIME(bobbin_master_finish, master, BOBBIN_APP_SUCCEEDED, NULL, NULL, &answer);
    EXPECT(answer.order == BOBBIN_CONTINUE);
    TIME_ONLY(bobbin_master_close, master);
}

void call_life(struct bobbin *client, char **operands)
{
    (void)operands;
    char id[BOBBIN_ID_MAX], attempt[BOBBIN_ID_MAX] = "";
    struct bobbin_submission app = {.id = id, .user = "ann", .queue = "q0", .unmanaged = true};
    struct bobbin_node *node;
    struct bobbin_to_node answer;
    TIME(bobbin_node_open, client, "passing.example.org:8041", &node);
    TIME(bobbin_node_register, node, &(struct bobbin_node_info){.total = gigabyte}, &answer);
    EXPECT(answer.order == BOBBIN_CONTINUE);
    TIME(bobbin_new_app, client, id);
    TIME(bobbin_submit, client, &app);
    TIME(bobbin_move, client, id, "q1");
    TIME(bobbin_reprioritise, client, id, 5);
    MUST(bobbin_list_apps, client, id, keep_attempt, attempt);
    run_master(client, node, attempt);
    TIME(bobbin_node_unregister, node);
    TIME_ONLY(bobbin_node_close, node);
    MUST(bobbin_new_app, client, id);
    MUST(bobbin_submit, client, &app);
    TIME(bobbin_kill, client, id, NULL);
}

void call_reservations(struct bobbin *client, char **operands)
{
    char id[BOBBIN_ID_MAX];
    struct bobbin_stage stage = {.size = gigabyte, .duration_ms = HOUR_MS};
    int64_t arrival = time(NULL) * 1000 + HOUR_MS;
    struct bobbin_definition definition = {arrival, arrival + 24 * HOUR_MS, .stages = &stage, .stage_count = 1};
    TIME(bobbin_new_reservation, client, id);
    TIME(bobbin_reserve, client, id, "ann", "planned", &definition, NULL);
    stage.containers = 2;
    TIME(bobbin_update_reservation, client, id, &definition, NULL);
    TIME(bobbin_delete_reservation, client, id);
    MUST(bobbin_new_app, client, id);
    struct bobbin_submission app = {.id = id, .user = "ann", .unmanaged = true};
    TIME(bobbin_submit_reserved, client, &app, operands[0]);
    MUST(bobbin_kill, client, id, NULL);
}

#define COUNTER(name, type)                                                                                            \
    static enum bobbin_code name(void *count, const struct type *item, struct bobbin_error *unused)                    \
    {                                                                                                                  \
        (void)item;                                                                                                    \
        (void)unused;                                                                                                  \
        ++*(int *)count;                                                                                               \
        return BOBBIN_OK;                                                                                              \
    }

COUNTER(count_app, bobbin_app_report)
COUNTER(count_container, bobbin_container_report)
COUNTER(count_node, bobbin_node_report)
COUNTER(count_queue, bobbin_queue_report)
COUNTER(count_preemption, bobbin_preemption_report)
COUNTER(count_reservation, bobbin_reservation)

void call_report(struct bobbin *client, char **operands)
{
    const char *kind = operands[0];
    int count = 0;
    if (strcmp(kind, "apps") == 0)
        TIME(bobbin_list_apps, client, NULL, count_app, &count);
    else if (strcmp(kind, "containers") == 0)
        TIME(bobbin_list_containers, client, NULL, count_container, &count);
    else if (strcmp(kind, "nodes") == 0)
        TIME(bobbin_list_nodes, client, count_node, &count);
    else if (strcmp(kind, "queues") == 0)
        TIME(bobbin_list_queues, client, count_queue, &count);
    else if (strcmp(kind, "preemption") == 0)
        TIME(bobbin_list_preemption, client, count_preemption, &count);
    else if (strcmp(kind, "reservations") == 0)
        TIME(bobbin_list_reservations, client, NULL, count_reservation, &count);
    EXPECT(count >= number_in(operands[1]));
}
