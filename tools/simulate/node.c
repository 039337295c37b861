/* A node runs each container for its time, and reports its end with the next heartbeat. */
#include "tools/simulate/actors.h"

#include "base/text.h"
#include "records/message.h"
#include "scheduler/cluster/bounds.h"
#include "scheduler/cluster/keys.h"
#include "scheduler/sizes.h"

#include <assert.h>
#include <utlist.h>

enum { NODE_PORT = 8041 };

static void set_room(struct simulation *sim, struct sim_node *node, struct resource room)
{
    const struct calculator *calculator = &sim->trace->config->calculator;
    bool had_room = node->actor.turn.ranking != NULL, has_room = calculator_fits(calculator, calculator->step, room);
    node->room = room;
    sim->nodes_with_room[node->partition] += has_room - had_room;
    agenda_set_on_rota(&node->actor, has_room);
}

enum bobbin_code sim_node_register(struct simulation *sim, const struct trace_host *host, struct bobbin_error *error)
{
    Cluster__RegisterNode request = CLUSTER__REGISTER_NODE__INIT;
    request.id = node_id_new(&sim->scratch, host->name, NODE_PORT);
    request.total = size_message(sim->trace->config, host->size, &sim->scratch);
    MESSAGE_SET(&request, rack, host->rack);
    if (host->label.len > 0)
        ARENA_APPEND(&sim->scratch, request.labels, request.n_labels, host->label);
    Cluster__Answer *answer = sim_call(sim, CALL_OF(REGISTER_NODE, register_node, &request), error);
    if (answer != NULL && answer->node->action != CLUSTER__ACTION__CONTINUE)
        error_format(error, BOBBIN_MALFORMED, "%s", answer->node->reason);
    if (answer == NULL || answer->node->action != CLUSTER__ACTION__CONTINUE)
        return error_prefix(error, "the scheduler refuses the node %s", TEXT_SHOWN(host->name));

    struct sim_node *node = &sim->nodes[host->index];
    int64_t index = (int64_t)host->index, count = (int64_t)sim->trace->node_count;
    node->actor = (struct actor){index, &sim->agenda.nodes, .phase_ms = sim->agenda.nodes.interval_ms * index / count};
    node->host = host;
    node->partition = config_find_partition(sim->trace->config, host->label);
    node->response_id = answer->node->response_id;
    set_room(sim, node, host->size);
    sim->largest_nodes[node->partition] = resource_most(sim->largest_nodes[node->partition], host->size);
    sim->results->node_count++;
    sim->results->cluster = resource_add(sim->results->cluster, host->size);
    return BOBBIN_OK;
}

/* NULL unless it has ended by then. */
static struct sim_container *first_to_end(const struct sim_node *node, int64_t by_ms)
{
    struct sim_container *first = RANKED(ranking_first(&node->running), struct sim_container, rank);
    return first != NULL && first->rank.key.part[0] <= by_ms ? first : NULL;
}

static void set_alarm(struct simulation *sim, struct sim_node *node)
{
    const struct sim_container *first = first_to_end(node, NEVER_MS - 1);
    if (first != NULL)
        agenda_set_alarm(&sim->agenda, &node->actor, first->rank.key.part[0]);
}

void sim_container_end_at(struct simulation *sim, struct sim_container *container, int64_t end_ms)
{
    ranking_put(&container->node->running, &container->rank,
                RANK_KEY(end_ms, container->key.part[KEY_APP], container->key.part[KEY_ATTEMPT],
                         container->key.part[KEY_CONTAINER]));
    set_alarm(sim, container->node);
}

struct sim_container *sim_container_start(struct simulation *sim, struct sim_job *job, const Yarn__Container *granted,
                                          int64_t end_ms)
{
    struct sim_container *container = must(calloc(1, sizeof *container));
    container->node = &sim->nodes[trace_find_host(sim->trace, granted->nodeid->host)->index];
    container->job = job;
    container->key = container_key(granted->id);
    size_read(sim->trace->config, granted->resource, &container->size, &(struct bobbin_error){0});
    DL_APPEND(job->containers, container);
    sim_container_end_at(sim, container, end_ms);
    set_room(sim, container->node, resource_subtract(container->node->room, container->size));
    results_hold(sim->results, job->result->queue, container->size, 1, sim->agenda.now_ms);
    sim->changed_ms = sim->agenda.now_ms;
    return container;
}

static Yarn__ContainerStatus *status_of_ended(struct simulation *sim, const struct sim_container *container)
{
    Yarn__ContainerStatus *status = ARENA_NEW(&sim->scratch, Yarn__ContainerStatus, YARN__CONTAINER_STATUS__INIT);
    status->container_id = container_id_of(&sim->scratch, container->key);
    MESSAGE_SET(status, state, YARN__CONTAINER_STATE__C_COMPLETE);
    MESSAGE_SET(status, exit_status, 0);
    return status;
}

static void remove_container(struct simulation *sim, struct sim_node *node, struct sim_container *container)
{
    struct sim_job *job = container->job;
    set_room(sim, node, resource_add(node->room, container->size));
    results_hold(sim->results, job->result->queue, container->size, -1, sim->agenda.now_ms);
    sim->changed_ms = sim->agenda.now_ms;
    rank_remove(&container->rank);
    DL_DELETE(job->containers, container);
    if (job->result->outcome == JOB_LIVE && !container->lost) {
        job->unfinished--;
        agenda_set_alarm(&sim->agenda, &job->actor, sim->agenda.now_ms);
    }
    free(container);
}

/* It need not heed orders to kill: a job stops its own containers when it ends or loses them. */
void sim_node_act(struct simulation *sim, struct sim_node *node)
{
    Cluster__Heartbeat request = CLUSTER__HEARTBEAT__INIT;
    request.id = node_id_new(&sim->scratch, node->host->name, NODE_PORT);
    MESSAGE_SET(&request, response_id, node->response_id);
    for (struct sim_container *ended;
         request.n_containers < LIST_MAX && (ended = first_to_end(node, sim->agenda.now_ms)) != NULL;) {
        ARENA_APPEND(&sim->scratch, request.containers, request.n_containers, status_of_ended(sim, ended));
        remove_container(sim, node, ended);
    }
    if (request.n_containers > 0)
        set_alarm(sim, node);

    Cluster__Answer *answer = sim_call(sim, CALL_OF(HEARTBEAT, heartbeat, &request), &(struct bobbin_error){0});
    assert(answer != NULL && answer->node->action == CLUSTER__ACTION__CONTINUE);
    node->response_id = answer->node->response_id;
    for (size_t i = 0; i < answer->node->n_launches; i++)
        sim_master_launch(sim, answer->node->launches[i]->container);
}
