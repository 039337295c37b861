/* What each queue gets of each partition, as a percentage, a weight or amounts. Sums are taken in single precision and
 * in the order of the file, as Hadoop takes them. */
#include "scheduler/config/loader.h"

#include <math.h>
#include <utlist.h>

#define AM_KEY "maximum-am-resource-percent"
#define SUM_TOLERANCE 0.0005f

enum { WEIGHT_MAX = 10000 };
enum mode { PERCENT = 1, WEIGHT = 2, ABSOLUTE = 4 };

static const struct setting *find_share(struct loader *loader, const struct draft *draft, int partition,
                                        const char *key)
{
    if (partition == PARTITION_DEFAULT)
        return FIND_FOR(loader, draft, key);
    return FIND(loader, CAPACITY_PREFIX "%s.accessible-node-labels.%s.%s", draft->queue->path,
                loader->config->partitions[partition].name, key);
}

static const char *partition_shown(struct loader *loader, int partition)
{
    const char *label = loader->config->partitions[partition].name;
    return partition == PARTITION_DEFAULT ? "" : arena_printf(&loader->settings.arena, " of label %s", label);
}

static bool ends_with(const struct setting *setting, char last)
{
    const char *text = setting_text(setting, "");
    return text[0] != '\0' && text[strlen(text) - 1] == last;
}

static bool is_absolute(const struct setting *setting)
{
    return ends_with(setting, ']') && setting->value[0] == '[';
}

/* Without memory, Hadoop takes it as not given. */
static struct resource amounts_of(struct loader *loader, const struct setting *setting)
{
    const char *list = arena_text(&loader->settings.arena, bytes_of(setting->value + 1, strlen(setting->value) - 2));
    struct resource amounts = parse_amounts(loader, setting, list, false);
    return amounts.of[RESOURCE_MEMORY] == 0 ? RESOURCE_NONE : amounts;
}

static float weight_of(struct loader *loader, const struct setting *setting)
{
    float weight;
    const char *number = value_trimmed(&loader->settings.arena, bytes_of(setting->value, strlen(setting->value) - 1));
    if (value_parse_float(number, &weight) && (weight == -1 || (weight >= 0 && weight <= WEIGHT_MAX)))
        return weight;
    setting_refuse(setting, "\"%s\" is not a weight from 0w to %dw", VALUE_SHOWN(setting->value), WEIGHT_MAX);
    return -1;
}

/* Hadoop checks these before any node has joined, so against an empty cluster. */
static bool exceeds(const struct loader *loader, struct resource amounts, struct resource limit)
{
    return !resource_is_none(limit) &&
           calculator_compare(&loader->config->calculator, RESOURCE_NONE, amounts, limit) > 0;
}

static void load_capacity(struct loader *loader, struct draft *draft, int partition)
{
    struct queue_config *queue = draft->queue;
    struct share_config *share = &queue->shares[partition];
    const struct setting *capacity = find_share(loader, draft, partition, "capacity");
    if (is_absolute(capacity))
        share->minimum = amounts_of(loader, capacity);
    else if (ends_with(capacity, 'w'))
        share->written = draft->weights[partition] = weight_of(loader, capacity);
    else
        share->capacity = (share->written = setting_float(capacity, 0, 100)) / 100;
    share->weighted = draft->weights[partition] >= 0;

    if (queue->parent == NULL)
        share->capacity = 1;
    else if (partition == PARTITION_DEFAULT)
        queue->absolute = is_absolute(capacity);
    else if (queue->absolute != is_absolute(capacity))
        setting_refuse(capacity != NULL ? capacity : draft->origin,
                       "the capacity%s in %s must be absolute if, and only if, its plain capacity is",
                       partition_shown(loader, partition), VALUE_SHOWN(queue->path));
}

static void load_maximum(struct loader *loader, const struct draft *draft, int partition)
{
    const struct queue_config *parent = draft->queue->parent;
    struct share_config *share = &draft->queue->shares[partition];
    const struct setting *maximum = find_share(loader, draft, partition, "maximum-capacity");
    share->maximum_capacity = 1;
    if (is_absolute(maximum))
        share->maximum = amounts_of(loader, maximum);
    else if (partition == PARTITION_DEFAULT && !setting_is_minus_one(maximum))
        share->maximum_capacity = setting_float(maximum, 100, INFINITY) / 100;
    else if (partition != PARTITION_DEFAULT && parent != NULL)
        share->maximum_capacity = setting_float(maximum, 100, 100) / 100;

    struct resource above = parent == NULL ? RESOURCE_NONE : parent->shares[partition].maximum;
    if (exceeds(loader, share->maximum, above))
        setting_refuse(maximum, "it is above the parent's maximum");
    if (resource_is_none(share->maximum) && !resource_is_none(share->minimum))
        share->maximum = above;
    if (exceeds(loader, share->minimum, share->maximum))
        setting_refuse(find_share(loader, draft, partition, "capacity"), "it is above the queue's maximum");
}

static void load_queue_shares(struct loader *loader, struct draft *draft, float am_fraction)
{
    draft->weights = arena_alloc(&loader->settings.arena, loader->config->partition_count * sizeof(float));
    am_fraction = setting_float(FIND_FOR(loader, draft, AM_KEY), am_fraction, INFINITY);
    for (int i = 0; i < loader->config->partition_count; i++) {
        draft->weights[i] = -1;
        if (!draft->queue->shares[i].configured)
            continue;
        load_capacity(loader, draft, i);
        load_maximum(loader, draft, i);
        draft->queue->shares[i].am_fraction =
            setting_float(find_share(loader, draft, i, AM_KEY), am_fraction, INFINITY);
    }
}

/* The modes that a queue uses in the partitions that `parent` has. */
static unsigned modes_of(const struct loader *loader, const struct draft *draft, const struct draft *parent)
{
    unsigned modes = 0;
    for (int i = 0; i < loader->config->partition_count; i++) {
        const struct share_config *share = &draft->queue->shares[i];
        if (parent->queue->shares[i].configured)
            modes |= (share->capacity > 0 ? PERCENT : 0) | (draft->weights[i] >= 0 ? WEIGHT : 0) |
                     (resource_is_none(share->minimum) ? 0 : ABSOLUTE);
    }
    return modes;
}

static enum mode chief_mode(unsigned modes)
{
    return (modes & WEIGHT) != 0 ? WEIGHT : (modes & ABSOLUTE) != 0 ? ABSOLUTE : PERCENT;
}

static enum mode mode_of_children(const struct loader *loader, const struct draft *parent)
{
    unsigned modes = 0;
    const struct draft *child;
    DL_FOREACH (parent->children, child) {
        modes |= modes_of(loader, child, parent);
        if (__builtin_popcount(modes) > 1)
            setting_refuse(parent->origin, "these queues mix percentages, weights or absolute amounts, starting at %s",
                           VALUE_SHOWN(child->queue->name));
    }
    return chief_mode(modes);
}

static void check_amounts(struct loader *loader, const struct draft *parent, int partition)
{
    struct resource sum = RESOURCE_NONE;
    const struct draft *child;
    DL_FOREACH (parent->children, child)
        sum = resource_add(sum, child->queue->shares[partition].minimum);
    if (exceeds(loader, sum, parent->queue->shares[partition].minimum))
        setting_refuse(parent->origin, "these queues' capacities%s add up to more than their parent's",
                       partition_shown(loader, partition));
}

/* With `follows_parent`, the children have capacity exactly if the parent has. */
static void check_percentages(struct loader *loader, const struct draft *parent, int partition, bool follows_parent)
{
    float sum = 0, own = parent->queue->shares[partition].capacity;
    const struct draft *child;
    DL_FOREACH (parent->children, child)
        sum += child->queue->shares[partition].capacity;
    bool whole = fabsf(1 - sum) <= SUM_TOLERANCE;
    if (!whole && (sum > SUM_TOLERANCE || (follows_parent && own > SUM_TOLERANCE)))
        setting_refuse(parent->origin, "these queues' capacities%s add up to %g, not 100",
                       partition_shown(loader, partition), sum * 100);
    else if (whole && follows_parent && own <= 0)
        setting_refuse(parent->origin, "these queues have capacities%s, but their parent has none",
                       partition_shown(loader, partition));
}

static void normalize_weights(const struct draft *parent, int partition)
{
    float sum = 0;
    const struct draft *child;
    DL_FOREACH (parent->children, child)
        sum += fmaxf(0, child->weights[partition]);
    DL_FOREACH (parent->children, child)
        if (sum > 1e-6 && child->weights[partition] > 0)
            child->queue->shares[partition].capacity = child->weights[partition] / sum;
}

static void settle_children(struct loader *loader, const struct draft *parent, bool allow_zero_sum)
{
    enum mode own = chief_mode(modes_of(loader, parent, parent)), children = mode_of_children(loader, parent);
    if (parent->parent != NULL && (own == ABSOLUTE) != (children == ABSOLUTE))
        setting_refuse(parent->origin, "below root, a parent and its queues must all be absolute, or none of them");
    for (int i = 0; i < loader->config->partition_count; i++) {
        if (!parent->queue->shares[i].configured)
            continue;
        if (children == ABSOLUTE)
            check_amounts(loader, parent, i);
        else if (children == WEIGHT)
            normalize_weights(parent, i);
        else
            check_percentages(loader, parent, i, own == PERCENT && !allow_zero_sum);
    }
}

void load_shares(struct loader *loader)
{
    float am_fraction = setting_float(FIND(loader, CAPACITY_PREFIX AM_KEY), 0.1f, INFINITY);
    for (size_t i = 0; i < loader->config->queue_count; i++)
        load_queue_shares(loader, loader->drafts[i], am_fraction);
    /* From the leaves up, so that a queue's own mode is judged before its weight becomes a capacity. */
    for (size_t i = loader->config->queue_count; i-- > 0;) {
        const struct draft *draft = loader->drafts[i];
        bool allow_zero_sum = setting_flag(FIND_FOR(loader, draft, "allow-zero-capacity-sum"), false);
        if (draft->children != NULL)
            settle_children(loader, draft, allow_zero_sum);
    }
}
