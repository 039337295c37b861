/* The schema limits/1: a script against one leaf, with amounts in MB. The expected values in limits.json are those of
 * Apache Hadoop's tests, which each case names. */
#include "tests/cases/cases.h"

#include "scheduler/capacity/capacity.h"
#include "tests/support/conf.h"

#include <stdlib.h>

struct script {
    struct arena *arena;
    json_t *settings;
    const char *leaf_name;
    struct config *config;
    struct capacity *capacity;
    struct queue *leaf;
    struct machine *rest; /* The part of the cluster that is never offered. */
    struct machine **machines;
    size_t machine_count;
    struct tenant **tenants; /* Their owners are their users' names. NULL once finished. */
    size_t tenant_count;
    struct bobbin_error *error;
};

static struct resource of_memory(json_int_t memory_mb)
{
    return (struct resource){{memory_mb, memory_mb > 0}};
}

/* An offer is one pass. */
static bool configure(struct script *script)
{
    const char *text = "", *key;
    json_t *value;
    json_object_foreach (script->settings, key, value) {
        if (!json_is_string(value))
            return CANNOT(script, "the value of %s is not a string", key);
        text = arena_printf(script->arena, "%s%s=%s\n", text, key, json_string_value(value));
    }
    text = arena_printf(script->arena, "%sper-node-heartbeat.multiple-assignments-enabled=false\n", text);
    struct config *config;
    if (conf_load(text, script->config, &config, script->error) != BOBBIN_OK)
        return false;
    if (script->capacity == NULL)
        script->capacity = capacity_create(config, false);
    else if (capacity_configure(script->capacity, config, script->error) != BOBBIN_OK)
        return config_free(config), false;
    config_free(script->config);
    script->config = config;

    const struct queue_config *leaf;
    if (config_find_queue(config, bytes_of_text(script->leaf_name), &leaf, script->error) != BOBBIN_OK)
        return false;
    script->leaf = script->capacity->queues[leaf->index];
    return leaf->child_count == 0 || CANNOT(script, "%s is not a leaf", leaf->path);
}

static struct machine *add_machine(struct script *script, const char *name, json_int_t total)
{
    struct machine *machine = machine_add(script->capacity, bytes_of_text(name), bytes_of_text("/rack"),
                                          PARTITION_DEFAULT, of_memory(total), NULL);
    ARENA_APPEND(script->arena, script->machines, script->machine_count, machine);
    return machine;
}

/* Room that is taken at the start is charged to no queue, like that of a container that is being killed. */
static bool add_node(struct script *script, json_t *node)
{
    const char *name;
    json_int_t total, free;
    if (!UNPACK(script, node, "{s:s, s:I, s:I}", "name", &name, "total", &total, "free", &free))
        return false;
    struct machine *machine = add_machine(script, name, total);
    struct tenant *gone = tenant_add(script->leaf, &(struct record_id){0}, bytes_of_text("gone"), 0, NULL);
    allocation_release(allocation_recover(gone, machine, of_memory(total - free), PARTITION_DEFAULT, 0, 0));
    tenant_remove(gone);
    return true;
}

static bool run_resize(struct script *script, json_t *step)
{
    json_int_t total;
    if (!UNPACK(script, step, "{s:I}", "total", &total))
        return false;
    total -= script->capacity->total.of[RESOURCE_MEMORY] - script->rest->total.of[RESOURCE_MEMORY];
    machine_resize(script->rest, of_memory(total));
    return true;
}

static bool find_machine(struct script *script, const char *name, struct machine **out)
{
    for (size_t i = 1; i < script->machine_count; i++)
        if (bytes_equal((*out = script->machines[i])->places[LOCALITY_HOST].text, bytes_of_text(name)))
            return true;
    return CANNOT(script, "there is no node %s", name);
}

static bool find_tenant(struct script *script, json_int_t app, struct tenant ***out)
{
    for (*out = script->tenants; *out < script->tenants + script->tenant_count; (*out)++)
        if (**out != NULL && (**out)->number == app)
            return true;
    return CANNOT(script, "there is no app %lld", app);
}

static bool run_submit(struct script *script, json_t *step)
{
    json_int_t app, master;
    const char *user;
    struct tenant **twin;
    if (!UNPACK(script, step, "{s:I, s:s, s:I}", "app", &app, "user", &user, "am", &master))
        return false;
    if (script->tenant_count > 0 && find_tenant(script, app, &twin))
        return CANNOT(script, "there already is an app %lld", app);
    struct tenant *tenant =
        tenant_add(script->leaf, &(struct record_id){.number = app}, bytes_of_text(user), 0, (void *)user);
    tenant_begin_attempt(tenant, &(struct attempt_terms){.master = of_memory(master), .unmanaged = true});
    ARENA_APPEND(script->arena, script->tenants, script->tenant_count, tenant);
    return true;
}

static void finish(struct tenant **tenant)
{
    ROSTER_EACH (struct allocation, each, &(*tenant)->allocations, of_tenant)
        if (each->reserved_for == NULL)
            allocation_vacate(each);
    tenant_end_attempt(*tenant);
    tenant_remove(*tenant);
    *tenant = NULL;
}

static bool run_finish(struct script *script, json_t *step)
{
    json_int_t app;
    struct tenant **tenant;
    if (!UNPACK(script, step, "{s:I}", "app", &app) || !find_tenant(script, app, &tenant))
        return false;
    finish(tenant);
    return true;
}

static bool run_ask(struct script *script, json_t *step)
{
    json_int_t app, size;
    struct ask_update update = {.place = bytes_of_text("*"), .relax_locality = true};
    struct tenant **tenant;
    if (!UNPACK(script, step, "{s:I, s:I, s:i}", "app", &app, "size", &size, "count", &update.count) ||
        !find_tenant(script, app, &tenant))
        return false;
    update.size = of_memory(size);
    tenant_ask(*tenant, &update, 1);
    return true;
}

static bool run_offer(struct script *script, json_t *step)
{
    const char *node;
    struct machine *machine;
    if (!UNPACK(script, step, "{s:s}", "node", &node) || !find_machine(script, node, &machine))
        return false;
    machine_offer(machine, &(struct allocation **){NULL});
    return true;
}

static bool run_release(struct script *script, json_t *step)
{
    json_int_t app, size;
    const char *node;
    struct machine *machine;
    if (!UNPACK(script, step, "{s:I, s:s, s:I}", "app", &app, "node", &node, "size", &size) ||
        !find_machine(script, node, &machine))
        return false;
    ROSTER_EACH (struct allocation, each, &machine->allocations, on_machine) {
        if (each->tenant != NULL && each->tenant->number == app && each->size.of[RESOURCE_MEMORY] == size) {
            allocation_vacate(each);
            return true;
        }
    }
    return CANNOT(script, "app %lld has no container of %lld MB on %s", app, size, node);
}

static bool run_set(struct script *script, json_t *step)
{
    const char *key;
    json_t *value;
    return UNPACK(script, step, "{s:s, s:o}", "key", &key, "value", &value) &&
           json_object_set(script->settings, key, value) == 0 && configure(script);
}

static int64_t pending_apps_of(const struct script *script, const char *user)
{
    int64_t count = 0;
    for (struct tenant **each = script->tenants; each < script->tenants + script->tenant_count; each++)
        count += *each != NULL && (*each)->standing == STANDING_PENDING && strcmp((*each)->owner, user) == 0;
    return count;
}

static bool measure_member(struct script *script, const char *field, const char *member, int64_t *out)
{
    struct tenant **tenant;
    if (strcmp(field, "pending_apps_by_user") == 0)
        *out = pending_apps_of(script, member);
    else if (strcmp(field, "used") != 0 && strcmp(field, "headroom") != 0)
        return CANNOT(script, "there is no map %s", field);
    else if (!find_tenant(script, strtoll(member, NULL, 10), &tenant))
        return false;
    else
        *out = (strcmp(field, "used") == 0 ? (*tenant)->used : tenant_headroom(*tenant)).of[RESOURCE_MEMORY];
    return true;
}

static bool measure(struct script *script, const char *field, int64_t *out)
{
    struct queue *leaf = script->leaf;
    const struct {
        const char *name;
        int64_t value;
    } figures[] = {
        {"queue_used", leaf->shares[PARTITION_DEFAULT]->usage.used.of[RESOURCE_MEMORY]},
        {"active_users", leaf->demanding_users},
        {"am_limit", queue_am_limit(leaf, PARTITION_DEFAULT).of[RESOURCE_MEMORY]},
        {"user_am_limit", queue_user_am_limit(leaf, PARTITION_DEFAULT, 1).of[RESOURCE_MEMORY]},
        {"active_apps", leaf->active_attempts},
        {"pending_apps", leaf->pending_attempts},
        {"max_applications", leaf->max_apps},
        {"max_applications_per_user", leaf->max_apps_per_user},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        *out = figures[i].value;
        if (strcmp(field, figures[i].name) == 0)
            return true;
    }
    return CANNOT(script, "there is no figure %s", field);
}

/* `member` is "" unless the field is a map. */
static bool check(struct script *script, const char *field, const char *member, json_t *expected)
{
    json_int_t wanted;
    int64_t found;
    if (!UNPACK(script, expected, "I", &wanted) ||
        !(*member == '\0' ? measure(script, field, &found) : measure_member(script, field, member, &found)))
        return false;
    return found == wanted || CANNOT(script, "%s%s%s is %lld, not %lld", field, *member == '\0' ? "" : " of ", member,
                                     (long long)found, wanted);
}

static bool run_expect(struct script *script, json_t *step)
{
    const char *field, *member;
    json_t *expected, *entry;
    json_object_foreach (step, field, expected) {
        if (strcmp(field, "op") != 0 && !json_is_object(expected) && !check(script, field, "", expected))
            return false;
        json_object_foreach (expected, member, entry)
            if (!check(script, field, member, entry))
                return false;
    }
    return true;
}

static bool run_step(struct script *script, json_t *step)
{
    static const struct {
        const char *name;
        bool (*run)(struct script *script, json_t *step);
    } operations[] = {
        {"submit", run_submit},   {"finish", run_finish}, {"ask", run_ask},       {"offer", run_offer},
        {"release", run_release}, {"set", run_set},       {"resize", run_resize}, {"expect", run_expect},
    };
    const char *name;
    if (!UNPACK(script, step, "{s:s}", "op", &name))
        return false;
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (strcmp(name, operations[i].name) == 0)
            return operations[i].run(script, step);
    return CANNOT(script, "there is no operation %s", name);
}

static bool run_script(struct script *script, json_t *description)
{
    json_t *cluster, *nodes = NULL, *steps, *each;
    size_t index;
    if (!UNPACK(script, description, "{s:o, s:s, s:o, s:o}", "config", &script->settings, "queue", &script->leaf_name,
                "cluster", &cluster, "steps", &steps) ||
        !UNPACK(script, cluster, "{s?o}", "nodes", &nodes) || !configure(script))
        return false;
    script->rest = add_machine(script, "the rest", 0);
    json_array_foreach (nodes, index, each)
        if (!add_node(script, each))
            return false;
    if (!run_resize(script, cluster))
        return false;
    json_array_foreach (steps, index, each)
        if (!run_step(script, each))
            return error_format_prefix(script->error, "step %zu", index + 1), false;
    return json_array_size(steps) > 0 || CANNOT(script, "it has no steps");
}

enum bobbin_code run_limits_case(json_t *description, struct arena *arena, struct bobbin_error *error)
{
    struct script script = {.arena = arena, .error = error};
    bool passed = run_script(&script, description);
    for (size_t i = 0; i < script.tenant_count; i++)
        if (script.tenants[i] != NULL)
            finish(&script.tenants[i]);
    for (size_t i = 0; i < script.machine_count; i++) {
        ROSTER_EACH (struct allocation, each, &script.machines[i]->allocations, on_machine)
            allocation_vacate(each);
        machine_remove(script.machines[i]);
    }
    if (script.capacity != NULL)
        capacity_destroy(script.capacity);
    config_free(script.config);
    return passed ? BOBBIN_OK : error_code(error);
}
