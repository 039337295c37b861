#include "tests/support/tableau.h"

static size_t list_apps(const struct snapshot_queue *leaf, struct arena *arena, struct snapshot_app **out)
{
    struct tableau_queue *queue = leaf->owner;
    queue->fetches++;
    *out = arena_alloc(arena, queue->app_count * sizeof **out);
    for (size_t i = 0; i < queue->app_count; i++)
        (*out)[i] = queue->apps[i]->app;
    return queue->app_count;
}

static size_t list_containers(const struct snapshot_app *app, struct arena *arena, struct snapshot_container **out)
{
    struct tableau_app *owner = app->owner;
    owner->fetches++;
    *out = arena_copy(arena, owner->containers, owner->container_count * sizeof **out);
    return owner->container_count;
}

static struct app_usage usage_of_app(const struct snapshot_app *app, int partition)
{
    return ((const struct tableau_app *)app->owner)->usage[partition];
}

static struct user_usage usage_of_user(const struct snapshot_app *app, int partition)
{
    return ((const struct tableau_app *)app->owner)->user->usage[partition];
}

static void *by_partition(const struct tableau *tableau, size_t item_size)
{
    size_t size = (size_t)tableau->snapshot.partition_count * item_size;
    return memset(arena_alloc(tableau->arena, size), 0, size);
}

size_t tableau_add_queue(struct tableau *tableau, const char *path, size_t parent)
{
    static const struct snapshot_source source = {list_apps, list_containers, usage_of_app, usage_of_user};
    struct snapshot *snapshot = &tableau->snapshot;
    struct snapshot_queue queue = {.owner = ARENA_NEW(tableau->arena, struct tableau_queue, {0}),
                                   .path = path,
                                   .parent = parent,
                                   .shares = by_partition(tableau, sizeof *queue.shares)};
    snapshot->source = &source;
    ARENA_APPEND(tableau->arena, snapshot->queues, snapshot->queue_count, queue);
    return snapshot->queue_count - 1;
}

struct tableau_user *tableau_add_user(struct tableau *tableau, const char *name)
{
    return ARENA_NEW(tableau->arena, struct tableau_user, {name, by_partition(tableau, sizeof(struct user_usage))});
}

struct tableau_app *tableau_add_app(struct tableau *tableau, size_t leaf, struct tableau_user *user, int32_t priority)
{
    struct tableau_queue *queue = tableau->snapshot.queues[leaf].owner;
    struct tableau_app *app = ARENA_NEW(tableau->arena, struct tableau_app, {.user = user});
    app->usage = by_partition(tableau, sizeof *app->usage);
    app->app = (struct snapshot_app){.owner = app,
                                     .number = ++tableau->app_count,
                                     .user = bytes_of_text(user->name),
                                     .priority = priority,
                                     .active = true,
                                     .awaits_master = true};
    ARENA_APPEND(tableau->arena, queue->apps, queue->app_count, app);
    return app;
}

static void charge(struct resource *sum, const struct snapshot_container *container)
{
    *sum = resource_add(*sum, container->size);
}

void tableau_add_container(struct tableau *tableau, struct tableau_app *app, struct snapshot_container container)
{
    struct app_usage *usage = &app->usage[container.partition];
    struct user_usage *of_user = &app->user->usage[container.partition];
    container.sequence = (int64_t)app->container_count + 1;
    ARENA_APPEND(tableau->arena, app->containers, app->container_count, container);
    charge(&of_user->used, &container);
    if (container.reserved) {
        charge(&usage->reserved, &container);
        charge(&of_user->reserved, &container);
        return;
    }
    charge(&usage->used, &container);
    app->app.fair_use += (double)container.size.of[RESOURCE_MEMORY];
    if (container.master) {
        charge(&usage->am, &container);
        app->app.awaits_master = false;
    }
}
