/* Resource types, their units, and amounts of them. */
#include "records/decimal.h"
#include "scheduler/config/loader.h"

#include <ctype.h>
#include <inttypes.h>

#define TYPES_KEY "yarn.resource-types"

static const struct unit {
    const char *name;
    int64_t times, over;
} units[] = {
    {"p", 1, 1000000000000},
    {"n", 1, 1000000000},
    {"u", 1, 1000000},
    {"m", 1, 1000},
    {"", 1, 1},
    {"k", 1000, 1},
    {"M", 1000000, 1},
    {"G", 1000000000, 1},
    {"T", 1000000000000, 1},
    {"P", 1000000000000000, 1},
    {"Ki", 1 << 10, 1},
    {"Mi", 1 << 20, 1},
    {"Gi", 1 << 30, 1},
    {"Ti", 1LL << 40, 1},
    {"Pi", 1LL << 50, 1},
};

static const struct unit *unit_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(name, units[i].name) == 0)
            return &units[i];
    return NULL;
}

static int type_named(const struct config *config, const char *name)
{
    for (int type = 0; type < config->calculator.types; type++)
        if (strcmp(name, config->types[type].name) == 0)
            return type;
    return strcmp(name, "memory") == 0 ? RESOURCE_MEMORY : -1;
}

/* Hadoop lets "gpu" stand for "yarn.io/gpu", and likewise "fpga". */
static int type_called(const struct config *config, struct arena *arena, const char *name)
{
    int type = type_named(config, name);
    return type >= 0 ? type : type_named(config, arena_printf(arena, "yarn.io/%s", name));
}

static int64_t convert(int64_t number, const struct unit *unit, const struct unit *own)
{
    __int128 amount;
    if (unit == NULL || number < 0 || __builtin_mul_overflow((__int128)unit->times * own->over, number, &amount))
        return -1;
    amount /= (__int128)unit->over * own->times;
    return amount > RESOURCE_MAX ? -1 : (int64_t)amount;
}

int64_t config_convert_amount(const struct config *config, int type, int64_t number, bytes unit)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (bytes_equal(unit, bytes_of_text(units[i].name)))
            return convert(number, &units[i], unit_named(config->types[type].units));
    return -1;
}

/* A number without a unit is in the type's own. Negative if it is no amount. */
static int64_t parse_amount(const char *text, const struct unit *own, bool binary)
{
    bytes rest = bytes_of_text(text);
    int64_t number;
    if (!decimal_take(&rest, INT64_MAX, &number) || number < 0)
        return -1;
    const char *suffix = (const char *)rest.data + strspn((const char *)rest.data, " ");
    if (binary && (strcasecmp(suffix, "M") == 0 || strcasecmp(suffix, "G") == 0))
        suffix = toupper(suffix[0]) == 'M' ? "Mi" : "Gi";
    return convert(number, suffix[0] == '\0' ? own : unit_named(suffix), own);
}

struct resource parse_amounts(const struct loader *loader, const struct setting *setting, const char *list, bool binary)
{
    const struct config *config = loader->config;
    struct arena *arena = &setting->owner->arena;
    struct resource amounts = RESOURCE_NONE;
    for (const char *pair; !settings_failed(setting->owner) && (pair = value_take_item(arena, &list, ",")) != NULL;) {
        const char *equals = strchrnul(pair, '='), *name = value_trimmed(arena, bytes_of(pair, equals - pair));
        const char *text = value_trimmed(arena, bytes_of_text(*equals == '=' ? equals + 1 : ""));
        int type = type_called(config, arena, name);
        if (type < 0) {
            setting_refuse(setting, "\"%s\" is not memory, vcores or one of " TYPES_KEY, VALUE_SHOWN(name));
            break;
        }
        int64_t amount = parse_amount(text, unit_named(config->types[type].units), binary && type == RESOURCE_MEMORY);
        if (amount < 0)
            setting_refuse(setting, "\"%s\" needs a whole amount up to 2^42, with no unit or one such as Gi",
                           VALUE_SHOWN(pair));
        else
            amounts.of[type] = amount;
    }
    return amounts;
}

static void add_type(struct loader *loader, const struct setting *list, const char *name)
{
    struct config *config = loader->config;
    const struct setting *unit_setting = FIND(loader, TYPES_KEY ".%s.units", name);
    const struct unit *unit = unit_named(setting_text(unit_setting, ""));
    if (!value_is_name(name, "._-/") || !isalnum(name[0]))
        setting_refuse(list, "\"%s\" is not a name for a resource type", VALUE_SHOWN(name));
    else if (type_named(config, name) >= 0)
        setting_refuse(list, "%s is built in, or is listed twice", name);
    else if (config->calculator.types == RESOURCE_TYPES_MAX)
        setting_refuse(list, "there may be at most %d types beside memory and vcores", RESOURCE_TYPES_MAX - 2);
    else if (unit == NULL)
        setting_refuse(unit_setting, "\"%s\" is not a unit such as k, G or Mi", VALUE_SHOWN(unit_setting->value));
    else
        config->types[config->calculator.types++] =
            (struct resource_type){arena_text(&config->arena, bytes_of_text(name)), unit->name};
}

/* For memory and vcores, the key of the type overrides that of the scheduler. */
const char *allocation_key(struct loader *loader, int type, const char *bound)
{
    struct arena *arena = &loader->settings.arena;
    const char *key = arena_printf(arena, TYPES_KEY ".%s.%s-allocation", loader->config->types[type].name, bound);
    const struct setting *own = FIND(loader, "%s", key);
    if (type > RESOURCE_VCORES || (own != NULL && !setting_is_minus_one(own)))
        return key;
    return arena_printf(arena, "yarn.scheduler.%s-allocation-%s", bound, type == RESOURCE_MEMORY ? "mb" : "vcores");
}

static void load_bounds(struct loader *loader, int type)
{
    static const int64_t usual_least[RESOURCE_TYPES_MAX] = {1024, 1}, usual_most[] = {8192, 4};
    bool custom = type > RESOURCE_VCORES;
    const char *least_key = allocation_key(loader, type, "minimum");
    const struct setting *minimum = FIND(loader, "%s", least_key);
    const struct setting *maximum = FIND(loader, "%s", allocation_key(loader, type, "maximum"));
    int64_t least = setting_long(minimum, usual_least[type], custom ? 0 : 1, custom ? RESOURCE_MAX : INT32_MAX);
    int64_t most = setting_long(maximum, custom ? INT64_MAX : usual_most[type], 0, custom ? INT64_MAX : INT32_MAX);
    if (least > most)
        setting_refuse(maximum != NULL ? maximum : minimum,
                       "the minimum allocation, %" PRId64 ", is above the maximum, %" PRId64, least, most);
    if (loader->previous != NULL && loader->previous->calculator.step.of[type] != least)
        setting_refuse(settings_blame(&loader->settings, least_key), "changing it from %" PRId64 " takes a restart",
                       loader->previous->calculator.step.of[type]);
    loader->config->calculator.step.of[type] = least;
    loader->config->maximum_allocation.of[type] = most < RESOURCE_MAX ? most : RESOURCE_MAX;
}

static bool same_types(const struct config *a, const struct config *b)
{
    bool same = a->calculator.types == b->calculator.types;
    for (int type = 0; same && type < a->calculator.types; type++)
        same = strcmp(a->types[type].name, b->types[type].name) == 0 &&
               strcmp(a->types[type].units, b->types[type].units) == 0;
    return same;
}

void load_resource_types(struct loader *loader)
{
    struct config *config = loader->config;
    struct settings *settings = &loader->settings;
    config->types[config->calculator.types++] = (struct resource_type){"memory-mb", "Mi"};
    config->types[config->calculator.types++] = (struct resource_type){"vcores", ""};
    const struct setting *list = FIND(loader, TYPES_KEY);
    const char *rest = setting_text(list, ""), *name;
    while (!settings_failed(settings) && (name = value_take_item(&settings->arena, &rest, ",")) != NULL)
        add_type(loader, list, name);
    if (loader->previous != NULL && !same_types(config, loader->previous))
        setting_refuse(settings_blame(settings, TYPES_KEY), "changing the types or their units takes a restart");
    for (int type = 0; type < config->calculator.types; type++)
        load_bounds(loader, type);
}
