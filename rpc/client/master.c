/* An app master's calls. */
#include "records/resources.h"
#include "rpc/client/plain.h"
#include "rpc/client/session.h"

#include <stdlib.h>

struct bobbin_master {
    struct session session;
    Yarn__ApplicationAttemptId attempt;
    Yarn__ApplicationId app;
    struct bobbin_warnings warnings;
};

static const struct bobbin_warnings no_warnings = {(const char *const[]){NULL}, &(const struct bobbin_ask){0}, 0};

enum bobbin_code bobbin_master_open(struct bobbin *client, const char *attempt, struct bobbin_master **out,
                                    struct bobbin_error *error)
{
    struct arena arena = {0};
    Yarn__ApplicationAttemptId *id;
    enum bobbin_code code = attempt_id_from_text(&arena, attempt, &id, error);
    if (code == BOBBIN_OK) {
        *out = must(malloc(sizeof **out));
        **out = (struct bobbin_master){{.client = client}, *id, *id->application_id, no_warnings};
        (*out)->attempt.application_id = &(*out)->app;
    }
    arena_free(&arena);
    return code;
}

void bobbin_master_close(struct bobbin_master *master)
{
    if (master != NULL)
        session_close(&master->session);
    free(master);
}

static struct bobbin_container *plain_containers(struct arena *arena, Yarn__Container **containers, size_t count)
{
    struct bobbin_container *plain = arena_alloc(arena, count * sizeof *plain);
    for (size_t i = 0; i < count; i++)
        plain[i] = plain_container(arena, containers[i]);
    return plain;
}

static struct bobbin_container *plain_ends(struct arena *arena, Yarn__ContainerStatus **ends, size_t count)
{
    struct bobbin_container *plain = arena_alloc(arena, count * sizeof *plain);
    for (size_t i = 0; i < count; i++) {
        Yarn__Container container = YARN__CONTAINER__INIT;
        container.id = ends[i]->container_id;
        container.resource = ends[i]->capability;
        plain[i] = plain_container(arena, &container);
        plain[i].ended = true;
        plain[i].exit_status = ends[i]->exit_status;
        plain[i].diagnostics = ends[i]->has_diagnostics ? arena_text(arena, ends[i]->diagnostics) : "";
    }
    return plain;
}

static struct bobbin_warnings plain_warnings(struct arena *arena, const Cluster__ToMaster *told)
{
    struct bobbin_ask *asks = arena_alloc(arena, told->n_asked_back * sizeof *asks);
    for (size_t i = 0; i < told->n_asked_back; i++) {
        const Yarn__ResourceRequest *request = told->asked_back[i];
        asks[i] = (struct bobbin_ask){
            .count = request->num_containers,
            .size = plain_resource(arena, request->capability),
            .priority = request->priority == NULL ? 0 : request->priority->priority,
            .place = arena_text(arena, request->resource_name),
            .label = "",
        };
    }
    return (struct bobbin_warnings){plain_ids(arena, (void *const *)told->warned, told->n_warned), asks,
                                    told->n_asked_back};
}

const struct bobbin_warnings *bobbin_master_warnings(const struct bobbin_master *master)
{
    return &master->warnings;
}

static enum bobbin_code conclude(struct bobbin_master *master, enum bobbin_code code, const Cluster__Answer *answer,
                                 struct bobbin_to_master *out)
{
    struct arena *arena = &master->session.arena;
    if (code != BOBBIN_OK)
        return session_conclude(&master->session, code);
    const Cluster__ToMaster *told = answer->master;
    master->warnings = plain_warnings(arena, told);
    *out = (struct bobbin_to_master){
        .order = (enum bobbin_order)told->action,
        .reason = told->reason == NULL ? "" : told->reason,
        .allocated = plain_containers(arena, told->allocated, told->n_allocated),
        .allocated_count = told->n_allocated,
        .completed = plain_ends(arena, told->completed, told->n_completed),
        .completed_count = told->n_completed,
        .inherited = plain_containers(arena, told->inherited, told->n_inherited),
        .inherited_count = told->n_inherited,
        .headroom = plain_resource(arena, told->headroom),
        .cluster_nodes = told->cluster_nodes,
        .priority = told->priority,
        .queue = arena_text(arena, told->queue),
        .maximum_allocation = plain_resource(arena, answer->maximum_allocation),
    };
    return session_conclude(&master->session, code);
}

enum bobbin_code bobbin_master_register(struct bobbin_master *master, const struct bobbin_master_info *info,
                                        struct bobbin_to_master *answer, struct bobbin_error *error)
{
    Cluster__RegisterMaster message = CLUSTER__REGISTER_MASTER__INIT;
    message.attempt = &master->attempt;
    MESSAGE_SET_TEXT(&message, host, info->host);
    MESSAGE_SET(&message, rpc_port, info->rpc_port);
    MESSAGE_SET_TEXT(&message, tracking_url, info->tracking_url);
    Cluster__Call call = {CLUSTER_CALL(REGISTER_MASTER, register_master, &message)};
    Cluster__Answer *told = NULL;
    enum bobbin_code code = session_register(&master->session, &call, &told, error);
    return conclude(master, code, told, answer);
}

static Yarn__ResourceRequest *request_of(struct arena *arena, const struct bobbin_ask *ask)
{
    Yarn__ResourceRequest *request = message_new(arena, &yarn__resource_request__descriptor);
    request->priority = priority_new(arena, ask->priority);
    request->capability = resource_from_plain(arena, ask->size);
    MESSAGE_SET(request, resource_name, bytes_of_text(ask->place == NULL ? "*" : ask->place));
    MESSAGE_SET(request, num_containers, ask->count);
    MESSAGE_SET(request, relax_locality, !ask->strict);
    MESSAGE_SET(request, allocation_request_id, ask->request_id);
    MESSAGE_SET_TEXT(request, node_label_expression, ask->label);
    return request;
}

static enum bobbin_code describe_allocation(struct arena *arena, const struct bobbin_allocation *given,
                                            Cluster__Allocate *message, struct bobbin_error *error)
{
    for (size_t i = 0; i < given->ask_count; i++)
        ARENA_APPEND(arena, message->asks, message->n_asks, request_of(arena, &given->asks[i]));
    texts_append(arena, given->blacklist_additions, &message->blacklist_additions, &message->n_blacklist_additions);
    texts_append(arena, given->blacklist_removals, &message->blacklist_removals, &message->n_blacklist_removals);
    for (const char *const *release = given->releases; release != NULL && *release != NULL; release++) {
        Yarn__ContainerId *id;
        if (container_id_from_text(arena, *release, &id, error) != BOBBIN_OK)
            return error_code(error);
        ARENA_APPEND(arena, message->releases, message->n_releases, id);
    }
    return BOBBIN_OK;
}

enum bobbin_code bobbin_master_allocate(struct bobbin_master *master, const struct bobbin_allocation *allocation,
                                        struct bobbin_to_master *answer, struct bobbin_error *error)
{
    Cluster__Allocate empty = CLUSTER__ALLOCATE__INIT;
    empty.attempt = &master->attempt;
    MESSAGE_SET(&empty, progress, allocation->progress);
    Cluster__Allocate message = empty;
    Cluster__Answer *told = NULL;
    enum bobbin_code code = describe_allocation(&master->session.arena, allocation, &message, error);
    if (code == BOBBIN_OK)
        code = session_continue(&master->session, &(Cluster__Call){CLUSTER_CALL(ALLOCATE, allocate, &message)},
                                &(Cluster__Call){CLUSTER_CALL(ALLOCATE, allocate, &empty)}, &told, error);
    return conclude(master, code, told, answer);
}

enum bobbin_code bobbin_master_finish(struct bobbin_master *master, enum bobbin_final_status status,
                                      const char *diagnostics, const char *tracking_url,
                                      struct bobbin_to_master *answer, struct bobbin_error *error)
{
    Cluster__FinishMaster message = CLUSTER__FINISH_MASTER__INIT;
    message.attempt = &master->attempt;
    MESSAGE_SET(&message, status, (Yarn__FinalApplicationStatus)status);
    MESSAGE_SET_TEXT(&message, diagnostics, diagnostics);
    MESSAGE_SET_TEXT(&message, tracking_url, tracking_url);
    Cluster__Call call = {CLUSTER_CALL(FINISH_MASTER, finish_master, &message)};
    Cluster__Answer *told = NULL;
    enum bobbin_code code = session_call(&master->session, &call, &told, error);
    return conclude(master, code, told, answer);
}
