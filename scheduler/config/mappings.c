/* The rules that choose an app's queue from its user, groups or name. */
#include "scheduler/config/loader.h"

#define RULES_KEY "yarn.scheduler.queue-placement-rules"

enum subject { USER, GROUP, APP_NAME };

struct mapping {
    enum subject subject;
    const char *source, *target;
};

struct groups {
    bytes *names;
    size_t count;
};

/* An app on its way through the rules. */
struct applicant {
    const struct config *config;
    struct arena *arena;
    bytes user, app_name, specified;
    group_lookup *groups_of; /* NULL once it has been asked. */
    struct groups groups;
};

enum variable { USER_NAME, PRIMARY_GROUP, SECONDARY_GROUP, APPLICATION, SPECIFIED, DEFAULT, NO_VARIABLE };

static enum variable variable_named(bytes name)
{
    static const char *const names[] = {"%user",        "%primary_group", "%secondary_group",
                                        "%application", "%specified",     "%default"};
    enum variable variable = USER_NAME;
    while (variable < NO_VARIABLE && !bytes_equal(name, bytes_of_text(names[variable])))
        variable++;
    return variable;
}

static bytes joined(struct arena *arena, bytes a, bytes b)
{
    uint8_t *both = arena_alloc(arena, a.len + b.len);
    if (a.len > 0)
        memcpy(both, a.data, a.len);
    if (b.len > 0)
        memcpy(both + a.len, b.data, b.len);
    return bytes_of(both, a.len + b.len);
}

static bytes without_dots(struct arena *arena, bytes name)
{
    size_t size = name.len;
    for (size_t i = 0; i < name.len; i++)
        size += name.data[i] == '.' ? strlen("_dot_") - 1 : 0;
    uint8_t *clean = arena_alloc(arena, size), *end = clean;
    for (size_t i = 0; i < name.len; i++)
        end = name.data[i] == '.' ? mempcpy(end, "_dot_", strlen("_dot_")) : mempcpy(end, &name.data[i], 1);
    return bytes_of(clean, size);
}

static struct groups user_groups(struct applicant *app)
{
    if (app->groups_of != NULL)
        app->groups.count = app->groups_of(app->user, app->arena, &app->groups.names);
    app->groups_of = NULL;
    return app->groups;
}

/* The first that names a queue when put after `prefix`. */
static bytes secondary_group(struct applicant *app, bytes prefix)
{
    struct groups groups = user_groups(app);
    for (size_t i = 1; i < groups.count; i++) {
        bytes name = without_dots(app->arena, groups.names[i]);
        if (queue_named(app->config, joined(app->arena, prefix, name)) != NULL)
            return name;
    }
    return (bytes){0};
}

static bytes substituted(struct applicant *app, bytes prefix, bytes part)
{
    switch (variable_named(part)) {
    case USER_NAME:
        return without_dots(app->arena, app->user);
    case PRIMARY_GROUP:
        return user_groups(app).count == 0 ? (bytes){0} : without_dots(app->arena, app->groups.names[0]);
    case SECONDARY_GROUP:
        return secondary_group(app, prefix);
    case APPLICATION:
        return app->app_name;
    case SPECIFIED:
        return app->specified;
    case DEFAULT:
        return bytes_of_text("root.default");
    default:
        return part;
    }
}

static bytes first_part(const char *path)
{
    return bytes_of(path, strcspn(path, "."));
}

static bytes target_path(struct applicant *app, const char *target)
{
    bytes path = {0};
    for (;;) {
        bytes part = first_part(target);
        path = joined(app->arena, path, substituted(app, path, part));
        if (target[part.len] == '\0' || path.len > QUEUE_PATH_MAX)
            return path;
        path = joined(app->arena, path, bytes_of_text("."));
        target += part.len + 1;
    }
}

/* In a rule, a path may start from any queue's last name. */
static const struct queue_config *queue_at(const struct config *config, struct arena *arena, bytes path)
{
    const uint8_t *dot = path.len == 0 ? NULL : memchr(path.data, '.', path.len);
    size_t length = dot == NULL ? path.len : (size_t)(dot - path.data);
    const struct queue_config *start = queue_named(config, bytes_of(path.data, length));
    if (start == NULL || dot == NULL)
        return start;
    return queue_named(config, joined(arena, bytes_of_text(start->path), bytes_of(dot, path.len - length)));
}

static bool is_leaf(const struct queue_config *queue)
{
    return queue != NULL && queue->child_count == 0;
}

static bool matches(struct applicant *app, const struct mapping *mapping)
{
    bytes source = substituted(app, (bytes){0}, bytes_of_text(mapping->source));
    if (mapping->subject == USER)
        return strcmp(mapping->source, "%user") == 0 || bytes_equal(source, app->user);
    if (mapping->subject == APP_NAME)
        return bytes_equal(source, app->app_name);
    struct groups groups = user_groups(app);
    for (size_t i = 0; i < groups.count; i++)
        if (bytes_equal(source, groups.names[i]))
            return true;
    return false;
}

static const struct mapping *first_match(struct applicant *app)
{
    const struct config_tables *tables = app->config->tables;
    for (size_t i = 0; i < tables->mapping_count; i++)
        if (matches(app, &tables->mappings[i]))
            return &tables->mappings[i];
    return NULL;
}

enum bobbin_code config_map_queue(const struct config *config, bytes user, bytes app_name, bytes asked, bool recovering,
                                  group_lookup *groups_of, struct arena *arena, bytes *out, struct bobbin_error *error)
{
    *out = asked;
    bool specified = asked.len > 0 && !bytes_equal(asked, bytes_of_text("default"));
    /* On recovery a rule can only say which queue a bare name means. */
    if (recovering ? asked.len == 0 || memchr(asked.data, '.', asked.len) != NULL
                   : specified && !config->tables->mappings_override)
        return BOBBIN_OK;
    const struct groups *listed = table_get(config->tables->groups, user);
    struct applicant app = {config,
                            arena,
                            user,
                            app_name,
                            specified ? asked : (bytes){0},
                            listed == NULL ? groups_of : NULL,
                            listed == NULL ? (struct groups){0} : *listed};
    const struct mapping *mapping = first_match(&app);
    if (mapping == NULL)
        return BOBBIN_OK;
    bytes path = target_path(&app, mapping->target);
    const struct queue_config *queue = queue_at(config, arena, path);
    if (!is_leaf(queue))
        queue = queue_named(config, bytes_of_text("root.default"));
    if (is_leaf(queue) && (!recovering || bytes_equal(asked, bytes_of_text(queue->name))))
        *out = bytes_of_text(queue->path);
    else if (!recovering)
        return error_set(error, BOBBIN_NOT_FOUND,
                         "a mapping sends this app of %s to \"%s\", and neither that nor root.default is a leaf queue",
                         TEXT_SHOWN(user), TEXT_SHOWN(path));
    return BOBBIN_OK;
}

/* What comes before the first variable must be a parent, and a target without one a leaf. */
static void check_target(struct loader *loader, const struct setting *list, const char *target)
{
    const char *rest = target;
    while (*rest != '\0' && *rest != '%')
        rest += first_part(rest).len + (rest[first_part(rest).len] == '.');
    bool fixed = *rest == '\0';
    if (!fixed && variable_named(first_part(rest)) == NO_VARIABLE)
        setting_refuse(list, "\"%s\" is not a variable such as %%user", TEXT_SHOWN(first_part(rest)));
    if (rest == target || loader->creates_queues)
        return;
    bytes path = bytes_of(target, (size_t)(rest - target) - (fixed ? 0 : 1));
    const struct queue_config *queue = queue_at(loader->config, &loader->settings.arena, path);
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
