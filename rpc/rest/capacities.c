#include "rpc/rest/capacities.h"

#include "rpc/http/real.h"
#include "rpc/rest/resource_info.h"

#include <math.h>
#include <stdlib.h>

static float percent_up_to_all(float fraction)
{
    return fminf(fmaxf(fraction, 0), 1) * 100;
}

/* A queue that has a weight shows no capacity. */
void put_capacity(struct body *body, const Cluster__QueueShare *share)
{
    const Cluster__ShareDetails *details = share->details;
    bool is_weighted = details->mode == CLUSTER__CAPACITY_MODE__MODE_WEIGHT;
    put_real(body, "capacity", is_weighted ? 0 : details->capacity * 100);
    put_real(body, "usedCapacity", share->used_capacity * 100);
    put_real(body, "maxCapacity", details->maximum_capacity > 0 ? percent_up_to_all(details->maximum_capacity) : 100);
    put_real(body, "weight", is_weighted ? details->written : -1);
    put_real(body, "normalizedWeight", is_weighted ? details->capacity : 0);
}

void put_absolute_capacity(struct body *body, const Cluster__QueueShare *share)
{
    put_real(body, "absoluteCapacity", percent_up_to_all(share->absolute_capacity));
    put_real(body, "absoluteMaxCapacity", percent_up_to_all(share->absolute_maximum_capacity));
    put_real(body, "absoluteUsedCapacity", percent_up_to_all(share->details->absolute_used_capacity));
}

struct entry {
    const char *name, *value;
};

/* Hadoop reads these as floats, and writes them as doubles. */
static struct entry entry_of(const Cluster__ShareDetails *details, bytes name, int64_t amount, struct arena *arena)
{
    char text[REAL_TEXT_MAX];
    bool is_absolute = details->mode == CLUSTER__CAPACITY_MODE__MODE_ABSOLUTE;
    const char *unit = is_absolute ? "" : details->mode == CLUSTER__CAPACITY_MODE__MODE_WEIGHT ? "w" : "%";
    double_text(is_absolute ? (float)amount : details->written, text);
    return (struct entry){arena_text(arena, name), arena_printf(arena, "%s%s", text, unit)};
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

void put_capacity_vector(struct visit *visit, const Cluster__ShareDetails *details)
{
    struct body *body = &visit->body;
    struct arena *scratch = &visit->scratch;
    const Yarn__Resource *amounts = details->minimum;
    struct entry *entries = arena_alloc(scratch, (2 + amounts->n_resource_value_map) * sizeof *entries);
    size_t count = 0;
    entries[count++] = entry_of(details, bytes_of_text("memory-mb"), amounts->memory, scratch);
    entries[count++] = entry_of(details, bytes_of_text("vcores"), amounts->virtual_cores, scratch);
    for (size_t i = 0; i < amounts->n_resource_value_map; i++)
        entries[count++] =
            entry_of(details, amounts->resource_value_map[i]->key, amounts->resource_value_map[i]->value, scratch);
    qsort(entries, count, sizeof *entries, by_name);

    const char *all = "";
    put_object(body, "queueCapacityVectorInfo");
    put_list(body, "capacityVectorEntries");
    for (size_t i = 0; i < count; i++) {
        all = arena_printf(scratch, "%s%c%s=%s", all, i == 0 ? '[' : ',', entries[i].name, entries[i].value);
        put_object(body, NULL);
        put_word(body, "resourceName", entries[i].name);
        put_word(body, "resourceValue", entries[i].value);
        end_object(body);
    }
    end_list(body);
    put_word(body, "configuredCapacityVector", arena_printf(scratch, "%s]", all));
    end_object(body);
}

void put_partition_capacities(struct visit *visit, const Cluster__QueueShare *share)
{
    struct body *body = &visit->body;
    put_object(body, NULL);
    put_word(body, "partitionName", share->partition);
    put_capacity_vector(visit, share->details);
    put_capacity(body, share);
    put_absolute_capacity(body, share);
    put_real(body, "maxAMLimitPercentage", share->details->am_fraction * 100);
    put_resource(body, "configuredMinResource", share->details->minimum);
    put_resource(body, "configuredMaxResource", share->details->maximum);
    put_resource(body, "effectiveMinResource", share->guaranteed);
    put_resource(body, "effectiveMaxResource", share->maximum);
    end_object(body);
}
