/* Reading and checking the mappings, and the groups that the configuration lists. */
#include "scheduler/config/mappings.h"

#define RULES_KEY "yarn.scheduler.queue-placement-rules"

/* What comes before the first variable must be a parent, and a target without one a leaf. */
static void check_target(struct loader *loader, const struct setting *list, const char *target)
{
    const char *rest = target;
    while (*rest != '\0' && *rest != '%')
        rest += first_part(rest).len + (rest[first_part(rest).len] == '.');
    bool fixed = *rest == '\0';
    if (!fixed && mapping_variable(first_part(rest)) == NO_VARIABLE)
        setting_refuse(list, "\"%s\" is not a variable such as %%user", TEXT_SHOWN(first_part(rest)));
    if (rest == target || loader->creates_queues)
        return;
    bytes path = bytes_of(target, (size_t)(rest - target) - (fixed ? 0 : 1));
    const struct queue_config *queue = mapping_queue(loader->config, &loader->settings.arena, path);
    if (queue == NULL)
        setting_refuse(list, "queue \"%s\" is unknown or ambiguous", TEXT_SHOWN(path));
    else if (is_leaf(queue) != fixed)
        setting_refuse(list, "queue \"%s\" is not a %s", TEXT_SHOWN(path), fixed ? "leaf" : "parent");
}

static void add_mapping(struct loader *loader, const struct setting *list, const char *rule, bool by_name)
{
    struct config *config = loader->config;
    const char *rest = rule, *kind = by_name ? "" : value_take_item(&loader->settings.arena, &rest, ":");
    const char *source = value_take_item(&config->arena, &rest, ":");
    const char *target = value_take_item(&config->arena, &rest, ":");
    if (target == NULL || *rest != '\0' || (!by_name && strcmp(kind, "u") != 0 && strcmp(kind, "g") != 0)) {
        setting_refuse(list, "\"%s\" is not %s", VALUE_SHOWN(rule),
                       by_name ? "NAME:QUEUE" : "u:USER:QUEUE or g:GROUP:QUEUE");
        return;
    }
    check_target(loader, list, target);
    struct mapping mapping = {by_name ? APP_NAME : kind[0] == 'u' ? USER : GROUP, source, target};
    ARENA_APPEND(&config->arena, config->tables->mappings, config->tables->mapping_count, mapping);
}

static void add_mappings(struct loader *loader, const struct setting *list, bool by_name)
{
    const char *rest = setting_text(list, ""), *rule;
    while ((rule = value_take_item(&loader->settings.arena, &rest, ",\n")) != NULL)
        add_mapping(loader, list, rule, by_name);
}

/* Either of Hadoop's own rules turns on both lists. */
static bool uses_mappings(struct loader *loader)
{
    const struct setting *list = FIND(loader, RULES_KEY);
    const char *rest = setting_text(list, ""), *name;
    bool own = false, foreign = false;
    while ((name = value_take_item(&loader->settings.arena, &rest, ",")) != NULL)
        *(strcmp(name, "user-group") == 0 || strcmp(name, "app-name") == 0 ? &own : &foreign) = true;
    if (foreign)
        name_unimplemented(loader, list, "bobbin applies only the rules user-group and app-name");
    return own || !foreign;
}

void load_mappings(struct loader *loader)
{
    const struct setting *format = FIND(loader, CAPACITY_PREFIX "mapping-rule-format");
    loader->config->tables->mappings_override =
        setting_flag(FIND(loader, CAPACITY_PREFIX "queue-mappings-override.enable"), false);
    if (strcmp(setting_text(format, "legacy"), "json") == 0) {
        name_unimplemented(loader, format, "bobbin applies no JSON rules; an app goes to the queue that it asks for");
    } else if (strcmp(setting_text(format, "legacy"), "legacy") != 0) {
        setting_refuse(format, "\"%s\" is neither legacy nor json", VALUE_SHOWN(format->value));
    } else if (uses_mappings(loader)) {
        add_mappings(loader, FIND(loader, CAPACITY_PREFIX "queue-mappings"), false);
        add_mappings(loader, FIND(loader, RULES_KEY ".app-name"), true);
    }
}

/* "alice=staff,admins;bob=" */
void load_groups(struct loader *loader)
{
    struct arena *arena = &loader->config->arena;
    const struct setting *list = FIND(loader, "hadoop.user.group.static.mapping.overrides");
    const char *entries = setting_text(list, "dr.who="), *entry;
    while ((entry = value_take_item(&loader->settings.arena, &entries, ";")) != NULL) {
        const char *rest = entry, *user = value_take_item(arena, &rest, "="), *name;
        rest += *rest == '=';
        if (entry[0] == '=' || strchr(rest, '=') != NULL) {
            setting_refuse(list, "\"%s\" is not USER=GROUP,GROUP", VALUE_SHOWN(entry));
            return;
        }
        struct groups *groups = ARENA_NEW(arena, struct groups, {0});
        while ((name = value_take_item(arena, &rest, ",")) != NULL)
            ARENA_APPEND(arena, groups->names, groups->count, bytes_of_text(name));
        table_put(&loader->config->tables->groups, arena, bytes_of_text(user), groups);
    }
}
