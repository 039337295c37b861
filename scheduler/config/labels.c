/* Partitions, and which of them each queue may use. */
#include "scheduler/config/loader.h"

#include <ctype.h>

#define BIT(partition) (UINT64_C(1) << (partition))

int config_find_partition(const struct config *config, bytes label)
{
    for (int i = 0; i < config->partition_count; i++)
        if (bytes_equal(label, bytes_of_text(config->partitions[i].name)))
            return i;
    return -1;
}

static int add_partition(struct config *config, const char *label, bool exclusive)
{
    config->partitions[config->partition_count] =
        (struct partition_config){arena_text(&config->arena, bytes_of_text(label)), exclusive};
    return config->partition_count++;
}

/* Adds it if it is new. */
static int partition_for(struct loader *loader, const struct setting *setting, const char *label, bool exclusive)
{
    int partition = config_find_partition(loader->config, bytes_of_text(label));
    if (!value_is_name(label, "-_") || !isalnum(label[0]))
        setting_refuse(setting, "\"%s\" is not a label: one has letters and digits, and - or _ after the first",
                       VALUE_SHOWN(label));
    else if (partition >= 0)
        return partition;
    else if (loader->config->partition_count == CONFIG_PARTITIONS_MAX)
        setting_refuse(setting, "there may be at most %d labels", CONFIG_PARTITIONS_MAX - 1);
    else
        return add_partition(loader->config, label, exclusive);
    return PARTITION_DEFAULT;
}

static void declare_label(struct loader *loader, const struct setting *list, const char *item)
{
    const char *options = strchrnul(item, '(');
    char *squeezed = arena_text(&loader->settings.arena, bytes_of_text(options)), *end = squeezed;
    for (const char *at = options; *at != '\0'; at++)
        if (!isspace((unsigned char)*at))
            *end++ = *at;
    *end = '\0';
    bool exclusive = strcasecmp(squeezed, "(exclusive=false)") != 0;
    if (exclusive && squeezed[0] != '\0' && strcasecmp(squeezed, "(exclusive=true)") != 0)
        setting_refuse(list, "\"%s\" is not LABEL or LABEL(exclusive=false)", VALUE_SHOWN(item));
    const char *label = value_trimmed(&loader->settings.arena, bytes_of(item, options - item));
    if (loader->config->partitions[partition_for(loader, list, label, exclusive)].exclusive != exclusive)
        setting_refuse(list, "%s is already %s; changing that takes a restart", VALUE_SHOWN(label),
                       exclusive ? "not exclusive" : "exclusive");
}

void load_cluster_labels(struct loader *loader)
{
    struct config *config = loader->config;
    const struct config *previous = loader->previous;
    add_partition(config, "", true);
    for (int i = 1; previous != NULL && i < previous->partition_count; i++)
        add_partition(config, previous->partitions[i].name, previous->partitions[i].exclusive);
    const struct setting *list = FIND(loader, "bobbin.node-labels");
    const char *rest = setting_text(list, ""), *item;
    while ((item = value_take_item(&loader->settings.arena, &rest, ",")) != NULL)
        declare_label(loader, list, item);
}

/* Any key under a label makes it one of the queue's, and one of root's even if there is no such queue. */
static void find_configured_labels(struct loader *loader)
{
    for (size_t i = 0; i < loader->settings.count; i++) {
        const struct setting *setting = loader->settings.all[i];
        struct draft *draft;
        const char *rest;
        if (setting->written == NULL ||
            !split_queue_key(loader, setting->key, ".accessible-node-labels.", &draft, &rest) || !strchr(rest, '.'))
            continue;
        const char *label = arena_text(&loader->settings.arena, bytes_of(rest, strcspn(rest, ".")));
        uint64_t bit = BIT(partition_for(loader, setting, label, true));
        loader->drafts[0]->configured |= bit;
        if (draft != NULL)
            draft->configured |= bit;
    }
}

static void load_accessible(struct loader *loader, struct draft *draft)
{
    const struct setting *list = FIND_FOR(loader, draft, "accessible-node-labels");
    const struct draft *parent = draft->parent;
    if (parent == NULL || list == NULL) {
        draft->any_label = parent == NULL || parent->any_label;
        draft->accessible = parent == NULL ? 0 : parent->accessible;
        return;
    }
    const char *rest = list->value, *label;
    while ((label = value_take_item(&loader->settings.arena, &rest, ",")) != NULL) {
        uint64_t bit = strcmp(label, "*") == 0 ? 0 : BIT(partition_for(loader, list, label, true));
        if (!parent->any_label && (parent->accessible & bit) == 0)
            setting_refuse(list, "its parent has no access to %s", VALUE_SHOWN(label));
        draft->any_label |= bit == 0;
        draft->accessible |= bit;
    }
    if (draft->any_label)
        draft->accessible = 0;
}

static bool has_access(const struct draft *draft, int partition)
{
    return partition == PARTITION_DEFAULT || draft->any_label || (draft->accessible & BIT(partition)) != 0;
}

/* It is inherited only along with all of the parent's labels. */
static void load_default_label(struct loader *loader, struct draft *draft)
{
    const struct setting *own = FIND_FOR(loader, draft, "default-node-label-expression");
    const struct draft *parent = draft->parent;
    int *partition = &draft->queue->default_partition;
    if (own != NULL && own->value[0] != '\0')
        *partition = partition_for(loader, own, own->value, true);
    else if (own == NULL && parent != NULL && parent->any_label == draft->any_label &&
             parent->accessible == draft->accessible)
        *partition = parent->queue->default_partition;
    if (draft->children == NULL && !has_access(draft, *partition))
        setting_refuse(own != NULL ? own : draft->origin, "%s has no access to its default label, %s",
                       VALUE_SHOWN(draft->queue->path), loader->config->partitions[*partition].name);
}

static void add_shares(struct config *config, const struct draft *draft)
{
    draft->queue->any_label = draft->any_label;
    draft->queue->shares = arena_alloc(&config->arena, config->partition_count * sizeof(struct share_config));
    for (int i = 0; i < config->partition_count; i++)
        draft->queue->shares[i] = (struct share_config){
            .accessible = has_access(draft, i),
            .configured = i == PARTITION_DEFAULT || (draft->configured & BIT(i)) != 0,
        };
}

void load_queue_labels(struct loader *loader)
{
    find_configured_labels(loader);
    for (size_t i = 0; i < loader->config->queue_count; i++) {
        load_accessible(loader, loader->drafts[i]);
        load_default_label(loader, loader->drafts[i]);
    }
    if (loader->config->queue_count * loader->config->partition_count > SHARES_MAX)
        setting_refuse(loader->drafts[0]->origin, "queues times partitions may be at most %d", SHARES_MAX);
    for (size_t i = 0; i < loader->config->queue_count && !settings_failed(&loader->settings); i++)
        add_shares(loader->config, loader->drafts[i]);
}
