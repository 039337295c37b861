#include "scheduler/sizes.h"

#include "base/text.h"
#include "records/message.h"

#include <inttypes.h>

static int type_named(const struct config *config, bytes name)
{
    for (int type = 0; type < config->calculator.types; type++)
        if (bytes_equal(name, bytes_of_text(config->types[type].name)))
            return type;
    return -1;
}

/* Java lists memory and vcores among these too, and reads them from the plain fields. */
static enum bobbin_code read_custom(const struct config *config, const Yarn__ResourceInformation *entry,
                                    struct resource *out, struct bobbin_error *error)
{
    int type = type_named(config, entry->key);
    if (type < 0 && entry->value != 0)
        return error_set(error, BOBBIN_MALFORMED, "there is no resource type \"%s\"", TEXT_SHOWN(entry->key));
    if (type <= RESOURCE_VCORES)
        return BOBBIN_OK;
    bytes unit = entry->has_units ? entry->units : bytes_of_text(config->types[type].units);
    int64_t amount = config_convert_amount(config, type, entry->value, unit);
    if (amount < 0)
        return error_set(error, BOBBIN_MALFORMED, "%s cannot be %" PRId64 " in units of \"%s\"",
                         config->types[type].name, entry->value, TEXT_SHOWN(unit));
    out->of[type] = amount;
    return BOBBIN_OK;
}

enum bobbin_code size_read(const struct config *config, const Yarn__Resource *given, struct resource *out,
                           struct bobbin_error *error)
{
    *out = RESOURCE_NONE;
    if (given == NULL)
        return BOBBIN_OK;
    enum bobbin_code code = BOBBIN_OK;
    out->of[RESOURCE_MEMORY] = given->memory;
    out->of[RESOURCE_VCORES] = given->virtual_cores;
    for (size_t i = 0; i < given->n_resource_value_map; i++)
        if (read_custom(config, given->resource_value_map[i], out, error) != BOBBIN_OK)
            code = BOBBIN_MALFORMED;
    for (int type = 0; type < config->calculator.types; type++) {
        int64_t amount = out->of[type];
        if (amount >= 0 && amount <= RESOURCE_MAX)
            continue;
        code = error_set(error, BOBBIN_MALFORMED, "%s is %" PRId64 ", which is %s", config->types[type].name, amount,
                         amount < 0 ? "negative" : "too large");
        out->of[type] = amount < 0 ? 0 : RESOURCE_MAX;
    }
    return code;
}

Yarn__Resource *size_message(const struct config *config, struct resource size, struct arena *arena)
{
    int64_t vcores = size.of[RESOURCE_VCORES];
    Yarn__Resource *message =
        resource_new(arena, size.of[RESOURCE_MEMORY], vcores > INT32_MAX ? INT32_MAX : (int32_t)vcores);
    for (int type = RESOURCE_VCORES + 1; type < config->calculator.types; type++) {
        Yarn__ResourceInformation *entry =
            ARENA_NEW(arena, Yarn__ResourceInformation, YARN__RESOURCE_INFORMATION__INIT);
        entry->key = arena_bytes(arena, bytes_of_text(config->types[type].name));
        MESSAGE_SET(entry, value, size.of[type]);
        MESSAGE_SET(entry, units, arena_bytes(arena, bytes_of_text(config->types[type].units)));
        ARENA_APPEND(arena, message->resource_value_map, message->n_resource_value_map, entry);
    }
    return message;
}

struct resource seconds_add(struct resource a, struct resource b)
{
    for (int type = 0; type < RESOURCE_TYPES_MAX; type++)
        if (__builtin_add_overflow(a.of[type], b.of[type], &a.of[type]))
            a.of[type] = INT64_MAX;
    return a;
}

struct resource seconds_of_use(struct resource size, int64_t span_ms)
{
    for (int type = 0; type < RESOURCE_TYPES_MAX; type++) {
        int64_t product;
        size.of[type] = __builtin_mul_overflow(size.of[type], span_ms, &product)
                            ? truncated((double)size.of[type] * (double)span_ms / 1000)
                            : product / 1000;
    }
    return size;
}

/* Old records have only the two plain figures. */
static struct resource seconds_read(const struct config *config, Yarn__StringLongMap *const *map, size_t count,
                                    int64_t memory, int64_t vcores)
{
    struct resource seconds = {{memory, vcores}};
    for (size_t i = 0; i < count; i++) {
        int type = type_named(config, map[i]->key);
        if (type >= 0)
            seconds.of[type] = map[i]->value;
    }
    return seconds;
}

struct resource attempt_seconds(const struct config *config, const Yarn__ApplicationAttemptStateData *record)
{
    return seconds_read(config, record->application_resource_usage_map, record->n_application_resource_usage_map,
                        record->memory_seconds, record->vcore_seconds);
}

struct resource attempt_preempted_seconds(const struct config *config, const Yarn__ApplicationAttemptStateData *record)
{
    return seconds_read(config, record->preempted_resource_usage_map, record->n_preempted_resource_usage_map,
                        record->preempted_memory_seconds, record->preempted_vcore_seconds);
}

struct usage seconds_usage(const struct config *config, struct resource seconds, struct arena *arena)
{
    struct usage_entry *entries = arena_alloc(arena, config->calculator.types * sizeof *entries);
    for (int type = 0; type < config->calculator.types; type++)
        entries[type] = (struct usage_entry){config->types[type].name, seconds.of[type]};
    return (struct usage){entries, config->calculator.types};
}
