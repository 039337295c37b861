/* Which queues there are, and finding one by name. */
#include "records/decimal.h"
#include "scheduler/config/loader.h"

#include <utlist.h>

static const struct queue_config ambiguous;

const struct queue_config *queue_named(const struct config *config, bytes name)
{
    const struct queue_config *queue = table_get(config->tables->queues, name);
    return queue == &ambiguous ? NULL : queue;
}

enum bobbin_code config_find_queue(const struct config *config, bytes name, const struct queue_config **out,
                                   struct bobbin_error *error)
{
    const struct queue_config *queue = table_get(config->tables->queues, name);
    if (queue == NULL)
        return error_set(error, BOBBIN_NOT_FOUND, "queue \"%s\" is unknown", TEXT_SHOWN(name));
    if (queue == &ambiguous)
        return error_set(error, BOBBIN_NOT_FOUND, "queue \"%s\" is ambiguous; give its full path", TEXT_SHOWN(name));
    *out = queue;
    return BOBBIN_OK;
}

bool split_queue_key(const struct loader *loader, const char *key, const char *infix, struct draft **draft,
                     const char **rest)
{
    bytes path = bytes_of_text(key);
    const char *middle = prefix_take(&path, CAPACITY_PREFIX) ? strstr((const char *)path.data, infix) : NULL;
    if (middle == NULL)
        return false;
    path.len = (size_t)(middle - (const char *)path.data);
    const struct queue_config *queue = queue_named(loader->config, path);
    *draft = queue != NULL && bytes_equal(path, bytes_of_text(queue->path)) ? loader->drafts[queue->index] : NULL;
    *rest = middle + strlen(infix);
    return true;
}

static void make_findable(struct config *config, const struct queue_config *queue)
{
    struct table **table = &config->tables->queues;
    bytes name = bytes_of_text(queue->name);
    if (strcmp(queue->name, "root") != 0)
        table_put(table, &config->arena, name, table_get(*table, name) == NULL ? queue : &ambiguous);
    table_put(table, &config->arena, bytes_of_text(queue->path), queue);
}

static struct draft *add_queue(struct loader *loader, struct draft *parent, const char *path)
{
    struct config *config = loader->config;
    const char *dot = strrchr(path, '.');
    struct queue_config *queue = ARENA_NEW(&config->arena, struct queue_config,
                                           {.index = config->queue_count, .path = path, .name = dot ? dot + 1 : path});
    struct draft *draft = ARENA_NEW(&loader->settings.arena, struct draft, {.queue = queue, .parent = parent});
    size_t draft_count = config->queue_count;
    ARENA_APPEND(&loader->settings.arena, loader->drafts, draft_count, draft);
    ARENA_APPEND(&config->arena, config->queues, config->queue_count, queue);
    make_findable(config, queue);
    if (parent != NULL) {
        queue->parent = parent->queue;
        queue->origin = parent->queue->origin;
        draft->origin = parent->origin;
        parent->queue->child_count++;
        DL_APPEND(parent->children, draft);
    }
    return draft;
}

static bool may_add(const struct loader *loader, const struct setting *list, const char *name, const char *path,
                    int depth)
{
    if (strchr(name, '.') != NULL || !text_is_plain(bytes_of_text(name)))
        setting_refuse(list, "\"%s\" has a dot or a control character; separate names with commas", VALUE_SHOWN(name));
    else if (strlen(path) > QUEUE_PATH_MAX)
        setting_refuse(list, "a queue's path may have at most %d bytes", QUEUE_PATH_MAX);
    else if (queue_named(loader->config, bytes_of_text(path)) != NULL)
        setting_refuse(list, "%s is listed twice", VALUE_SHOWN(name));
    else if (depth > CONFIG_QUEUE_DEPTH_MAX)
        setting_refuse(list, "queues may nest at most %d deep, counting root", CONFIG_QUEUE_DEPTH_MAX);
    else if (loader->config->queue_count == QUEUES_MAX)
        setting_refuse(list, "there may be at most %d queues", QUEUES_MAX);
    return !settings_failed(&loader->settings);
}

/* `depth` is that of the children. */
static void add_children(struct loader *loader, struct draft *parent, int depth)
{
    const struct setting *list = FIND_FOR(loader, parent, "queues");
    const char *rest = setting_text(list, ""), *name;
    while ((name = value_take_item(&loader->settings.arena, &rest, ",")) != NULL) {
        const char *path = arena_printf(&loader->config->arena, "%s.%s", parent->queue->path, name);
        if (!may_add(loader, list, name, path, depth))
            return;
        if (parent->children == NULL) {
            parent->origin = list;
            parent->queue->origin = setting_origin(list, &loader->config->arena);
        }
        add_children(loader, add_queue(loader, parent, path), depth + 1);
    }
}

static void set_default(struct loader *loader, const char *key, const char *value)
{
    if (FIND(loader, "%s", key) == NULL)
        settings_set(&loader->settings, (struct place){"the defaults", 0}, key, value, false);
}

void load_tree(struct loader *loader)
{
    if (FIND(loader, CAPACITY_PREFIX "root.queues") == NULL) {
        set_default(loader, CAPACITY_PREFIX "root.queues", "default");
        set_default(loader, CAPACITY_PREFIX "root.default.capacity", "100");
    }
    struct draft *root = add_queue(loader, NULL, "root");
    add_children(loader, root, 2);
    if (root->children == NULL)
        setting_refuse(settings_blame(&loader->settings, CAPACITY_PREFIX "root.queues"), "root needs a queue under it");
}
