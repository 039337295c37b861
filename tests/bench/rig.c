#include "tests/bench/rig.h"

#include "base/file.h"

#include <err.h>
#include <stdlib.h>
#include <time.h>

enum { START_MS = 1000000 };

double rig_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void rig_check(enum bobbin_code code, const struct bobbin_error *error)
{
    if (code != BOBBIN_OK)
        errx(1, "%s", error->message);
}

struct config *rig_load_config(const char *directory)
{
    struct config_source source = {.directory = directory, .read_file = file_read, .environment = getenv};
    struct config *config;
    struct bobbin_error error;
    rig_check(config_load(&source, NULL, &config, &error), &error);
    return config;
}

struct rig rig_create(const struct config *config)
{
    return (struct rig){.scheduler = scheduler_create(&(struct scheduler_options){.config = config}),
                        .now_ms = START_MS};
}

void rig_start(struct rig *rig)
{
    struct scheduler_loss *losses;
    if (scheduler_start(rig->scheduler, rig->now_ms, &rig->arena, &losses) > 0)
        errx(1, "recovery lost an app: %s", losses[0].reason);
}

void rig_destroy(struct rig *rig)
{
    scheduler_destroy(rig->scheduler);
    arena_free(&rig->arena);
}

Cluster__Answer rig_call(struct rig *rig, Cluster__Call call)
{
    call.base.descriptor = &cluster__call__descriptor;
    Cluster__Answer answer = CLUSTER__ANSWER__INIT;
    struct bobbin_error error;
    rig_check(scheduler_call(rig->scheduler, &call, rig->now_ms, &rig->arena, &answer, &error), &error);
    rig->change_count = scheduler_take_changes(rig->scheduler, &rig->changes);
    if (answer.node != NULL && answer.node->action != CLUSTER__ACTION__CONTINUE)
        errx(1, "a node was turned away: %s", answer.node->reason);
    if (answer.master != NULL && answer.master->action != CLUSTER__ACTION__CONTINUE)
        errx(1, "a master was turned away: %s", answer.master->reason);
    return answer;
}

void rig_register_node(struct rig *rig, Yarn__NodeId *id, const char *rack, Yarn__Resource *total)
{
    Cluster__RegisterNode node = CLUSTER__REGISTER_NODE__INIT;
    node.id = id;
    node.has_rack = true;
    node.rack = bytes_of_text(rack);
    node.total = total;
    RIG_CALL(rig, REGISTER_NODE, register_node, &node);
}

Yarn__ApplicationId *rig_submit(struct rig *rig, const char *user, const char *queue, Yarn__Resource *master)
{
    Cluster__NewApp new_app = CLUSTER__NEW_APP__INIT;
    Yarn__ContainerLaunchContext launch = YARN__CONTAINER_LAUNCH_CONTEXT__INIT;
    Yarn__ApplicationSubmissionContext context = YARN__APPLICATION_SUBMISSION_CONTEXT__INIT;
    context.application_id = RIG_CALL(rig, NEW_APP, new_app, &new_app).app_id;
    context.am_container_spec = &launch;
    context.has_queue = context.has_unmanaged_am = true;
    context.queue = bytes_of_text(queue);
    context.unmanaged_am = master == NULL;
    context.resource = master;

    Cluster__Submit submit = CLUSTER__SUBMIT__INIT;
    submit.has_user = submit.has_context = true;
    submit.user = bytes_of_text(user);
    submit.context = arena_pack(&rig->arena, &context.base);
    RIG_CALL(rig, SUBMIT, submit, &submit);
    return context.application_id;
}
