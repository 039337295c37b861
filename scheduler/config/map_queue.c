/* Applying the mappings to an app. */
#include "scheduler/config/mappings.h"

/* An app on its way through the rules. */
struct applicant {
    const struct config *config;
    struct arena *arena;
    bytes user, app_name, specified;
    group_lookup *groups_of; /* NULL once it has been asked. */
    struct groups groups;
};

enum variable mapping_variable(bytes name)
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
    switch (mapping_variable(part)) {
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

const struct queue_config *mapping_queue(const struct config *config, struct arena *arena, bytes path)
{
    const uint8_t *dot = path.len == 0 ? NULL : memchr(path.data, '.', path.len);
    size_t length = dot == NULL ? path.len : (size_t)(dot - path.data);
    const struct queue_config *start = queue_named(config, bytes_of(path.data, length));
    if (start == NULL || dot == NULL)
        return start;
    return queue_named(config, joined(arena, bytes_of_text(start->path), bytes_of(dot, path.len - length)));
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
    const struct queue_config *queue = mapping_queue(config, arena, path);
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
