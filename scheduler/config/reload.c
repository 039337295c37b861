/* What may happen to a queue while the scheduler runs. */
#include "scheduler/config/loader.h"

/* A queue that moves is one that goes and another that comes. The key that stops it may arrive with its removal. */
static void check_removal(struct loader *loader, const struct queue_config *old)
{
    const struct setting *state = FIND(loader, CAPACITY_PREFIX "%s.state", old->path);
    if (old->stopped || strcasecmp(setting_text(state, ""), "STOPPED") == 0)
        return;
    const struct queue_config *above = old->parent;
    while (queue_named(loader->config, bytes_of_text(above->path)) == NULL)
        above = above->parent;
    const char *key = arena_printf(&loader->settings.arena, CAPACITY_PREFIX "%s.queues", above->path);
    setting_refuse(settings_blame(&loader->settings, key), "%s cannot be removed or moved until its state is STOPPED",
                   VALUE_SHOWN(old->path));
}

/* The nearest setting that gives the queue its maximum of that type. */
static const struct setting *maximum_setting(struct loader *loader, const struct draft *draft, int type)
{
    const char *ending = type == RESOURCE_MEMORY ? "-mb" : "-vcores";
    for (; draft != NULL; draft = draft->parent) {
        const struct setting *setting = FIND_FOR(loader, draft, "maximum-allocation");
        if (setting == NULL && type <= RESOURCE_VCORES)
            setting = FIND(loader, CAPACITY_PREFIX "%s.maximum-allocation%s", draft->queue->path, ending);
        if (setting != NULL)
            return setting;
    }
    return settings_blame(&loader->settings, allocation_key(loader, type, "maximum"));
}

static void check_leaf(struct loader *loader, const struct queue_config *old, const struct draft *draft)
{
    const struct queue_config *queue = draft->queue;
    if (queue->child_count > 0 && !old->stopped && !queue->stopped)
        setting_refuse(draft->origin, "%s cannot become a parent until its state is STOPPED", VALUE_SHOWN(old->path));
    for (int type = 0; queue->child_count == 0 && type < loader->config->calculator.types; type++)
        if (queue->maximum_allocation.of[type] < old->maximum_allocation.of[type])
            setting_refuse(maximum_setting(loader, draft, type),
                           "lowering the maximum allocation of %s in %s takes a restart",
                           loader->config->types[type].name, VALUE_SHOWN(old->path));
}

void check_reload(struct loader *loader)
{
    const struct config *previous = loader->previous;
    for (size_t i = 0; previous != NULL && i < previous->queue_count && !settings_failed(&loader->settings); i++) {
        const struct queue_config *old = previous->queues[i];
        const struct queue_config *queue = queue_named(loader->config, bytes_of_text(old->path));
        if (queue == NULL)
            check_removal(loader, old);
        else if (old->child_count == 0)
            check_leaf(loader, old, loader->drafts[queue->index]);
    }
}
